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

const REPORT_SCHEMA = 'paths /clusters/{cluster}/plan post responses 200 content application/json schema'.split(' ');

/** Every name that a program could use, one fact a line. */
export async function interfaceOf({ folder, cli, library, openApi }: Product): Promise<string[]> {
  const read = (name: string): Json => parseYamlValue(readFileSync(join(folder, name), 'utf8'));
  const action = read('action.yml');
  const facts = [
    ...(await commandFacts(cli, [])),
    ...['inputs', 'outputs'].flatMap((part) =>
      Object.entries(objectIn(action, part) ?? {}).map(([name, entry]) =>
        `action ${part}: ${name} ${stringIn(entry, 'default') ?? ''}`.trim(),
      ),
    ),
    ...Object.keys(library).map((name) => `export: ${name}`),
    ...schemaFacts(read('fieldgate.schema.json'), 'setting: '),
    ...routeFacts(openApi),
    ...schemaFacts(getIn(openApi, ...REPORT_SCHEMA), 'report: '),
  ];
  return [...new Set(facts)].sort();
}

async function commandFacts(cli: string, words: readonly string[]): Promise<string[]> {
  const { stdout } = await promisify(execFile)(process.execPath, [cli, ...words, '--help']);
  const command = ['command: fieldgate', ...words].join(' ');
  const facts = Array.from(stdout.matchAll(/^ {2}(?:(-\w), )?(--[\w-]+)/gm), ([, ...flags]) => flags)
    .flat()
    .flatMap((flag) => (flag ? `${command} ${flag}` : []));
  for (const [, name = ''] of (stdout.split('\nCommands:')[1] ?? '').matchAll(/^ {2}([a-z]+)/gm)) {
    if (name !== 'help') facts.push(...(await commandFacts(cli, [...words, name])));
  }
  return facts;
}

function routeFacts(openApi: Json): string[] {
  return Object.entries(objectIn(openApi, 'paths') ?? {}).flatMap(([path, methods]) =>
    Object.entries(isObject(methods) ? methods : {}).flatMap(([method, operation]) => {
      const route = `route: ${method.toUpperCase()} ${path}`;
      const parameters = objectsIn(operation, 'parameters').filter((parameter) => parameter.in === 'query');
      return [route, ...parameters.map((parameter) => `${route} ?${stringIn(parameter, 'name')}`)];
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
