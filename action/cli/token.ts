import { type Command, InvalidArgumentError } from 'commander';
import { timestamp } from '../../shared/apiserver/meta/write-request.ts';
import type { TokenRecord } from '../../shared/protocol/access.ts';
import { secondsOf } from '../system/duration.ts';
import {
  accessCommand,
  addGrantFlags,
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

export function register(program: Command): void {
  const token = program.command('token').description("create, list and revoke a Worker's tokens");

  addGrantFlags(accessCommand(token, 'create <name>', 'create a token and print it, this once'))
    .option('--expires <duration>', 'how long it lasts, such as 12h or 90d (default: until revoked)', seconds)
    .addOption(outputOption())
    .action(async (name: string, flags: ServerFlags & GrantFlags & { expires?: number }) => {
      const expiresAt = flags.expires && timestamp(Date.now() + flags.expires * 1000);
      const request = { method: 'POST', path: '/tokens', body: { name, ...grantOf(flags), expiresAt } } as const;
      const made = await connect(flags).json<TokenRecord & { token: string }>({ ...request, once: true });
      if (flags.output === 'json') return printJson(made);
      process.stdout.write(`${made.token}\n`);
      printNote(
        `created token "${name}"${made.expiresAt ? `, valid until ${made.expiresAt}` : ''}; it is not shown again`,
      );
    });

  accessCommand(token, 'list', 'list the tokens, without their text')
    .addOption(outputOption())
    .action(async (flags: ServerFlags) => {
      const { tokens } = await connect(flags).json<{ tokens: TokenRecord[] }>({ method: 'GET', path: '/tokens' });
      if (flags.output === 'json') return printJson({ tokens });
      printTable(tokens, {
        NAME: ({ name }) => name,
        ...GRANT_COLUMNS,
        EXPIRES: ({ expiresAt }) => expiresAt ?? 'never',
      });
    });

  accessCommand(token, 'revoke <name>', 'revoke a token, with effect from its next request').action(
    async (name: string, flags: ServerFlags) => {
      await connect(flags).send({ method: 'DELETE', path: `/tokens/${encodeURIComponent(name)}` });
      printNote(`revoked token "${name}"`);
    },
  );
}

function seconds(duration: string): number {
  const length = secondsOf(duration);
  if (!length) throw new InvalidArgumentError('It takes a whole number and one of s, m, h and d, such as 90d.');
  return length;
}
