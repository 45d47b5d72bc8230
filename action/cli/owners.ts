import type { Command } from 'commander';
import { printedHistory, printedOwners } from '../../shared/print/owners-text.ts';
import { painter } from '../../shared/print/paint.ts';
import { history, owners } from '../commands/owners.ts';
import { addSourceFlags, type SourceFlags, surroundings } from './flags.ts';
import { wantsColour } from './output.ts';

interface Flags extends SourceFlags {
  namespace?: string;
  history?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command('owners')
    .description("print a live object as YAML, with each field's owners beside it")
    .argument('<kind/name>', 'such as deployment/web')
    .option('-n, --namespace <name>', "the object's namespace (default: default)")
    .option('--history', 'print who changed which fields instead; needs --server');
  addSourceFlags(command);
  command.action(async (object: string, flags: Flags) => {
    const options = { ...flags, object, ...surroundings() };
    process.stdout.write(
      flags.history
        ? printedHistory(await history(options))
        : printedOwners(await owners(options), painter(wantsColour())),
    );
  });
}
