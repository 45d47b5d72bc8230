import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { getIn, isObject, type Json, listIn, objectIn, objectsIn, stringIn } from '../shared/value/json.ts';
import { parseYamlValue } from '../shared/value/yaml/read.ts';

/** One version of the product. */
export interface Product {
  /** Holds action.yml and fieldgate.schema.json. */
  readonly folder: string;
  readonly cli: string;
  readonly library: object;
  /** What its Worker answers to GET /openapi.json. */
  readonly openApi: Json;
}

/** Everything that a program can be written against, one fact a line. A later version must have every line. */
export async function interfaceOf({ folder, cli, library, openApi }: Product): Promise<string[]> {
  const read = (name: string): Json => parseYamlValue(readFileSync(join(folder, name), 'utf8'));
  const action = read('action.yml');
  const facts = [
    ...(await commandFacts(cli, [])),
    ...['inputs', 'outputs'].flatMap((part) =>
      Object.entries(objectIn(action, part) ?? {}).map(([name, entry]) =>
        `action ${part} ${name} ${stringIn(entry, 'default') ?? ''}`.trim(),
      ),
    ),
    ...Object.keys(library).map((name) => `export ${name}`),
    ...schemaFacts(read('fieldgate.schema.json'), 'setting '),
    ...routeFacts(openApi),
  ];
  return [...new Set(facts)].sort();
}

async function commandFacts(cli: string, words: readonly string[]): Promise<string[]> {
  const { stdout } = await promisify(execFile)(process.execPath, [cli, ...words, '--help']);
  const command = ['fieldgate', ...words].join(' ');
  const facts = Array.from(stdout.matchAll(/^ {2}(-\S+(?: \S+)*)/gm), ([, flag]) => `${command} ${flag}`);
  for (const [, name = ''] of (stdout.split('\nCommands:')[1] ?? '').matchAll(/^ {2}([a-z]+)/gm)) {
    if (name !== 'help') facts.push(...(await commandFacts(cli, [...words, name])));
  }
  return facts;
}

function routeFacts(openApi: Json): string[] {
  return Object.entries(objectIn(openApi, 'paths') ?? {}).flatMap(([path, methods]) =>
    Object.entries(isObject(methods) ? methods : {}).flatMap(([method, operation]) => {
      const route = `route ${method.toUpperCase()} ${path}`;
      const bodyOf = (...keys: string[]): Json | undefined =>
        getIn(operation, ...keys, 'content', 'application/json', 'schema');
      return [
        route,
        ...objectsIn(operation, 'parameters').map((parameter) => `${route} parameter ${stringIn(parameter, 'name')}`),
        ...schemaFacts(bodyOf('requestBody'), `${route} takes `),
        ...schemaFacts(bodyOf('responses', '200'), `${route} gives `),
      ];
    }),
  );
}

/** The keys and the listed values that a JSON Schema allows. */
function schemaFacts(schema: Json | undefined, at: string): string[] {
  if (!isObject(schema)) return [];
  return [
    ...listIn(schema, 'enum').map((value) => `${at} = ${JSON.stringify(value)}`),
    ...listIn(schema, 'anyOf').flatMap((choice) => schemaFacts(choice, at)),
    ...schemaFacts(schema.items, `${at}[]`),
    ...Object.entries(objectIn(schema, 'properties') ?? {}).flatMap(([key, member]) => [
      `${at}.${key}`,
      ...schemaFacts(member, `${at}.${key}`),
    ]),
  ];
}
