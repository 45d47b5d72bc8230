import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';

export function digestOf(bytes: Uint8Array): string {
  return `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
}

/** The archive with that digest, if an earlier run has kept it. */
export async function cachedArchive(digest: string | undefined): Promise<Buffer | undefined> {
  if (!digest || !/^sha256:[\da-f]{64}$/.test(digest)) return undefined;
  const bytes = await readFile(pathOf(digest)).catch(() => undefined);
  return bytes && digestOf(bytes) === digest ? bytes : undefined;
}

/** A cache that cannot be written only costs time. */
export async function keepArchive(bytes: Uint8Array): Promise<void> {
  const draft = join(folder(), randomUUID());
  await mkdir(folder(), { recursive: true })
    .then(() => writeFile(draft, bytes))
    .then(() => rename(draft, pathOf(digestOf(bytes))))
    .catch(() => {});
}

function pathOf(digest: string): string {
  return join(folder(), `${digest.replace(':', '-')}.tgz`);
}

function folder(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'fieldgate', 'charts');
}
