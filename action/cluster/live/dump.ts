import { fstatSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { timestamp } from '../../../shared/apiserver/meta/write-request.ts';
import { type Dump, DumpError, dumpVersion, parseDump } from '../../../shared/release/live/dump.ts';
import { Snapshot } from '../../../shared/release/live/snapshot.ts';
import { CannotRun } from '../../system/cannot-run.ts';
import { OutlinedDump, textOf } from './dump-outlines.ts';

export interface DumpOptions {
  readonly cwd: string;
  readonly complete?: boolean;
  /** Of the cluster that the dump was taken from, such as `1.33`. */
  readonly kubeVersion?: string;
}

const FILE_PROBLEMS: Readonly<Record<string, string>> = {
  ENOENT: 'no such file',
  EISDIR: 'it is a folder, not a file',
  EACCES: 'permission denied',
};

/** The output of `kubectl get -o json --show-managed-fields`, from a file or, for `-`, standard input. */
export async function readDump(file: string, options: DumpOptions): Promise<Snapshot> {
  const { snapshot } = await read(file, options, (bytes) => {
    // The library that reads unusual YAML has no room for a whole cluster at once.
    if (/^\s*\{/.test(bytes.toString('latin1', 0, 100))) return { dump: parseDump(textOf(bytes)) };
    return new OutlinedDump(bytes, { keepsWhole: true });
  });
  return snapshot;
}

/** A dump whose snapshot holds only outlines of the objects. */
export interface LargeDump {
  readonly snapshot: Snapshot;
  readonly source: OutlinedDump;
}

/** For a caller that goes through all objects once, and needs few of them at a time. */
export function readLargeDump(file: string, options: DumpOptions): Promise<LargeDump> {
  // Left to itself, V8 lets garbage grow to several times what is in use.
  setFlagsFromString('--heap-growing-percent=30');
  return read(file, options, (bytes) => new OutlinedDump(bytes));
}

async function read<S extends { readonly dump: Dump }>(
  file: string,
  { cwd, complete = false, kubeVersion }: DumpOptions,
  parse: (bytes: Buffer) => S,
): Promise<{ snapshot: Snapshot; source: S }> {
  const name = file === '-' ? 'standard input' : file;
  const { bytes, writtenAt } = await readBytes(file, cwd).catch((error: NodeJS.ErrnoException) => {
    throw new CannotRun(`${name}: ${FILE_PROBLEMS[error.code ?? ''] ?? error.message}`);
  });
  try {
    const source = parse(bytes);
    const { objects, bare } = source.dump;
    const now = Date.now();
    const times = { takenAt: timestamp(Math.min(writtenAt, now)), now: timestamp(now) };
    return { snapshot: new Snapshot(objects, { complete, bare, version: dumpVersion(kubeVersion), ...times }), source };
  } catch (error) {
    throw error instanceof DumpError ? new CannotRun(`${name}: ${error.message}`) : error;
  }
}

async function readBytes(file: string, cwd: string): Promise<{ bytes: Buffer; writtenAt: number }> {
  if (file === '-') return { bytes: Buffer.concat(await process.stdin.toArray()), writtenAt: inputWrittenAt() };
  const handle = await open(resolve(cwd, file));
  try {
    return { bytes: await handle.readFile(), writtenAt: (await handle.stat()).mtimeMs };
  } finally {
    await handle.close();
  }
}

/** A file that is redirected keeps its age. What comes through a pipe has none to tell. */
function inputWrittenAt(): number {
  const stats = fstatSync(process.stdin.fd);
  return stats.isFile() ? stats.mtimeMs : Date.now();
}
