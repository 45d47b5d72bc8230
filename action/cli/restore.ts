import { createReadStream } from 'node:fs';
import type { Command } from 'commander';
import { DOCUMENTS } from '../../shared/apiserver/meta/document-kinds.ts';
import { counted } from '../../shared/value/text/wording.ts';
import { openWorker } from '../cluster/live/sources.ts';
import { restore } from '../commands/restore.ts';
import { CannotRun } from '../system/cannot-run.ts';
import { surroundings } from './flags.ts';
import { printNote } from './output.ts';

const NOTE_EVERY_MS = 5000;

export function register(program: Command): void {
  program
    .command('restore')
    .description('make a new cluster from what export wrote; if it is interrupted, run it again')
    .requiredOption('-f, --filename <file>', 'the export; - is standard input')
    .requiredOption('--server <url>', 'the Worker; the token comes from FIELDGATE_TOKEN, and needs "admin"')
    .option('--cluster <name>', 'a name that is not in use; leave it out for apps, databases and stacks')
    .action(async ({ filename, server, cluster }: { filename: string; server: string; cluster?: string }) => {
      const client = openWorker({ ...surroundings(), server, cluster: cluster ?? DOCUMENTS });
      let noted = Date.now();
      const progress = (records: number): void => {
        if (Date.now() - noted < NOTE_EVERY_MS) return;
        noted = Date.now();
        printNote(`${counted(records, 'record')} so far`);
      };
      const input = filename === '-' ? process.stdin : createReadStream(filename);
      const records = await restore(client, input, { onProgress: progress, onNote: printNote }).catch(
        (error: NodeJS.ErrnoException) => {
          throw error.syscall ? new CannotRun(`cannot read ${filename}: ${error.message}`) : error;
        },
      );
      process.stdout.write(
        `Restored ${counted(records, 'record')}${cluster === undefined ? '' : ` to cluster ${cluster}`}\n`,
      );
    });
}
