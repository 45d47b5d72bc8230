import { type Command, InvalidArgumentError } from 'commander';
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
      const { createToken } = await import('../commands/token.ts');
      const made = await createToken(await connect(flags), { name, ...grantOf(flags), lifetimeSeconds: flags.expires });
      if (flags.output === 'json') return printJson(made);
      process.stdout.write(`${made.token}\n`);
      printNote(
        `created token "${name}"${made.expiresAt ? `, valid until ${made.expiresAt}` : ''}; it is not shown again`,
      );
    });

  accessCommand(token, 'list', 'list the tokens, without their text')
    .addOption(outputOption())
    .action(async (flags: ServerFlags) => {
      const { listTokens } = await import('../commands/token.ts');
      const tokens = await listTokens(await connect(flags));
      if (flags.output === 'json') return printJson({ tokens });
      printTable(tokens, {
        NAME: ({ name }) => name,
        ...GRANT_COLUMNS,
        EXPIRES: ({ expiresAt }) => expiresAt ?? 'never',
      });
    });

  accessCommand(token, 'revoke <name>', 'revoke a token, with effect from its next request').action(
    async (name: string, flags: ServerFlags) => {
      const { revokeToken } = await import('../commands/token.ts');
      await revokeToken(await connect(flags), name);
      printNote(`revoked token "${name}"`);
    },
  );
}

function seconds(duration: string): number {
  const length = secondsOf(duration);
  if (!length) throw new InvalidArgumentError('It takes a whole number and one of s, m, h and d, such as 90d.');
  return length;
}
