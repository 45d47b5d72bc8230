import { randomBytes } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { DOCUMENTS } from '../../shared/apiserver/meta/document-kinds.ts';
import { openWorker } from '../cluster/live/sources.ts';
import { exportLines } from '../commands/export.ts';
import { CannotRun } from '../system/cannot-run.ts';
import { surroundings } from './flags.ts';
import { printNote } from './output.ts';

export function register(program: Command): void {
  program
    .command('export')
    .description("write a cluster's objects, baselines and history as JSON lines, which restore reads")
    .requiredOption('--server <url>', 'the Worker; the token comes from FIELDGATE_TOKEN')
    .option('--cluster <name>', "the cluster's name in the Worker (default: the apps, databases and stacks)")
    .option('-o, --output <file>', 'write this file, whole or not at all (default: standard output)')
    .action(async ({ server, cluster, output = '-' }: { server: string; cluster?: string; output?: string }) => {
      if (cluster === undefined) printNote('no cluster is named, so this is an export of apps, databases and stacks');
      const lines = exportLines(openWorker({ ...surroundings(), server, cluster: cluster ?? DOCUMENTS }));
      await (output === '-' ? pipeline(lines, process.stdout, { end: false }) : writeWhole(output, lines));
    });
}

/** A failed export must not take the place of the last good one. */
async function writeWhole(file: string, lines: AsyncIterable<string>): Promise<void> {
  const partial = `${file}.${randomBytes(4).toString('hex')}.partial`;
  try {
    await pipeline(lines, createWriteStream(partial, { mode: 0o600, flags: 'wx' }));
    await rename(partial, file);
  } catch (error) {
    await rm(partial, { force: true });
    throw error instanceof CannotRun ? error : new CannotRun(`cannot write ${file}: ${(error as Error).message}`);
  }
}
