import { type Command, InvalidArgumentError, Option } from 'commander';
import { printable } from '../../shared/print/printable.ts';
import { ABILITIES, type Ability, type Grant } from '../../shared/protocol/access.ts';
import { Connection } from '../cluster/client/connection.ts';

// What the `token` and `trust` commands share.

export interface ServerFlags {
  server: string;
  output?: 'text' | 'json';
}

export function accessCommand(parent: Command, usage: string, description: string): Command {
  return parent
    .command(usage)
    .description(description)
    .requiredOption('--server <url>', 'the Worker; an admin token comes from FIELDGATE_TOKEN');
}

export function outputOption(): Option {
  return new Option('-o, --output <format>', 'how to print the answer').choices(['text', 'json']).default('text');
}

export function connect({ server }: ServerFlags): Connection {
  const token = process.env.FIELDGATE_TOKEN;
  if (!token) throw new Error('set FIELDGATE_TOKEN to a token that has the "admin" ability');
  return new Connection({ server, token });
}

export interface GrantFlags {
  ability: Ability[];
  cluster?: string[];
  object?: string[];
  exclude?: string[];
}

export function addGrantFlags(command: Command): Command {
  return command
    .requiredOption('--ability <list>', `what it may do: ${ABILITIES.join(', ')}`, abilityList)
    .option('--cluster <patterns>', 'only these clusters, with * for any characters (default: all)', commaList)
    .option(
      '--object <patterns>',
      'only these objects: KIND, KIND:NAME or KIND:NAMESPACE/NAME (default: all)',
      commaList,
    )
    .option('--exclude <patterns>', 'never these objects', commaList);
}

export function grantOf({ ability, cluster, object, exclude }: GrantFlags): Partial<Grant> {
  return { abilities: ability, clusters: cluster, objects: object, exclude };
}

/** A flag may be repeated, or hold several values with commas between them. */
export function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((item) => item.trim())];
}

function abilityList(text: string, earlier: Ability[] = []): Ability[] {
  return commaList(text, earlier).map((word) => {
    const ability = ABILITIES.find((known) => known === word);
    if (!ability) throw new InvalidArgumentError(`It takes ${ABILITIES.join(', ')}.`);
    return ability;
  });
}

type Columns<T> = Readonly<Record<string, (record: T) => string | readonly string[] | undefined>>;

export const GRANT_COLUMNS: Columns<Grant> = {
  ABILITIES: ({ abilities }) => abilities,
  CLUSTERS: ({ clusters }) => clusters,
  OBJECTS: ({ objects }) => objects,
  EXCLUDE: ({ exclude }) => exclude,
};

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, undefined, 2)}\n`);
}

export function printTable<T>(records: readonly T[], columns: Columns<T>): void {
  const cells = (record: T): string[] =>
    Object.values(columns).map((cell) => printable([cell(record) ?? []].flat().join()) || '-');
  const heading = Object.keys(columns);
  const rows = [heading, ...records.map(cells)];
  const widths = heading.map((_, index) => Math.max(...rows.map((row) => row[index]?.length ?? 0)));
  const lines = rows.map((row) => row.map((cell, index) => cell.padEnd(widths[index] ?? 0)).join('   '));
  process.stdout.write(lines.map((line) => `${line.trimEnd()}\n`).join(''));
}
