import { chmodSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { CannotRun } from '../../system/cannot-run.ts';
import { slashedPath } from '../../system/files/path-pattern.ts';
import type { Adoption } from './search.ts';

/** Writes all of the files or none. No signal is heard in between, since nothing here waits. */
export function saveFiles({ root, files }: Pick<Adoption, 'root' | 'files'>): void {
  const copyOf = (file: string): string => `${file}.fieldgate-${process.pid}`;
  const moved = files.find(({ file, before }) => readFileSync(file, 'utf8') !== before);
  if (moved) throw new CannotRun(`${slashedPath(root, moved.file)} has changed meanwhile, so nothing was written`);
  const copies: string[] = [];
  const replaced: (typeof files)[number][] = [];
  try {
    for (const { file, after } of files) {
      writeFileSync(copyOf(file), '', { flag: 'wx', mode: 0o600 });
      copies.push(copyOf(file));
      writeFileSync(copyOf(file), after);
      chmodSync(copyOf(file), statSync(file).mode);
    }
    for (const edited of files) {
      renameSync(copyOf(edited.file), edited.file);
      replaced.push(edited);
    }
  } catch (error) {
    for (const copy of copies) rmSync(copy, { force: true });
    for (const { file, before } of replaced) writeFileSync(file, before);
    throw new CannotRun(`nothing was written: ${(error as Error).message}`);
  }
}
