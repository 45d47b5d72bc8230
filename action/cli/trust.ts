import type { Command } from 'commander';
import type { TrustRule } from '../../shared/protocol/access.ts';
import {
  accessCommand,
  addGrantFlags,
  commaList,
  connect,
  GRANT_COLUMNS,
  type GrantFlags,
  grantOf,
  outputOption,
  printJson,
  printTable,
  type ServerFlags,
} from './access-flags.ts';
import { printNote } from './output.ts';

interface ConditionFlags {
  repositoryId: string;
  ref?: string[];
  event?: string[];
  environment?: string[];
}

const pathOf = (name: string): string => `/trust-rules/${encodeURIComponent(name)}`;

export function register(program: Command): void {
  const trust = program
    .command('trust')
    .description('say which GitHub workflows may use a Worker, with no stored token');

  addGrantFlags(accessCommand(trust, 'set <name>', 'create or replace a trust rule'))
    .requiredOption('--repository-id <id>', "the repository's number: gh api repos/OWNER/NAME --jq .id")
    .option('--ref <patterns>', 'only runs on these refs, such as refs/heads/main (default: all)', commaList)
    .option('--event <patterns>', 'only runs for these events, such as push (default: all)', commaList)
    .option('--environment <patterns>', 'only jobs in these environments (default: all jobs)', commaList)
    .action(async (name: string, flags: ServerFlags & GrantFlags & ConditionFlags) => {
      const { repositoryId, ref: refs, event: events, environment: environments } = flags;
      const body = { repositoryId, refs, events, environments, ...grantOf(flags) };
      printRules([await connect(flags).json<TrustRule>({ method: 'PUT', path: pathOf(name), body })]);
    });

  accessCommand(trust, 'list', 'list the trust rules')
    .addOption(outputOption())
    .action(async (flags: ServerFlags) => {
      const { rules } = await connect(flags).json<{ rules: TrustRule[] }>({ method: 'GET', path: '/trust-rules' });
      if (flags.output === 'json') printJson({ rules });
      else printRules(rules);
    });

  accessCommand(trust, 'remove <name>', 'remove a trust rule').action(async (name: string, flags: ServerFlags) => {
    await connect(flags).send({ method: 'DELETE', path: pathOf(name) });
    printNote(`removed trust rule "${name}"`);
  });
}

function printRules(rules: readonly TrustRule[]): void {
  printTable(rules, {
    NAME: ({ name }) => name,
    REPOSITORY: ({ repositoryId }) => repositoryId,
    REFS: ({ refs }) => refs,
    EVENTS: ({ events }) => events,
    ENVIRONMENTS: ({ environments }) => environments,
    ...GRANT_COLUMNS,
  });
}
