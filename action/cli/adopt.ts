import type { Command } from 'commander';
import { describeRef } from '../../shared/apiserver/meta/object-ref.ts';
import { printable } from '../../shared/print/printable.ts';
import { counted } from '../../shared/value/text/wording.ts';
import { adopt } from '../commands/adopt.ts';
import type { LiveEdit } from '../commands/adopt/hot-fix.ts';
import {
  addManifestFlags,
  addRepositoryFlag,
  addSourceFlags,
  type ManifestFlags,
  type SourceFlags,
  surroundings,
} from './flags.ts';

interface Flags extends SourceFlags, ManifestFlags {
  repository?: string;
}

export function register(program: Command): void {
  const command = program
    .command('adopt')
    .description('edit the repository so that it says what is live')
    .argument('[kind/name...]', 'the objects whose drift is adopted (default: all)');
  addManifestFlags(command);
  addSourceFlags(command);
  addRepositoryFlag(command);
  command.action(async (names: string[], { filename: paths = [], ...flags }: Flags) => {
    const { adopted, left, files } = await adopt(names, { ...flags, paths, ...surroundings() });
    const total = `Adopted ${counted(adopted.length, 'field')} in ${counted(files.length, 'file')}.`;
    const lines = [
      ...adopted.map((edit) => `adopted      ${describeEdit(edit)} in ${edit.file}`),
      ...left.map((edit) => `not adopted  ${describeEdit(edit)}: ${edit.reason}`),
      adopted.length + left.length === 0 ? 'No drift.' : left.length > 0 ? `${total} ${left.length} left.` : total,
    ];
    process.stdout.write(lines.map((line) => `${printable(line)}\n`).join(''));
    if (left.length > 0) process.exitCode = 1;
  });
}

function describeEdit({ object, path }: LiveEdit): string {
  return [object.cluster && `${object.cluster}:`, describeRef(object), path].filter(Boolean).join(' ');
}
