import { minorOf } from '../../shared/apiserver/schema/server.ts';
import type { ResourceData, StructData } from '../../shared/apiserver/schema/type-data.ts';
import type { MinorFacts } from './read-minor.ts';

const fileOf = (struct: string): string => struct.slice(0, struct.indexOf('.'));
const show = JSON.stringify;
const minorIn = ({ gitVersion }: MinorFacts): number => minorOf({ gitVersion, major: '1', minor: '' }) ?? 0;

/** The text of each generated file: the newest minor version whole, one file for each API group, and the others as differences. */
export function printMinors(servers: readonly MinorFacts[]): Map<string, string> {
  const [newest, ...older] = servers.toSorted((a, b) => minorIn(b) - minorIn(a));
  if (!newest) throw new Error('Name the folder of at least one kube-apiserver');
  const files = new Map<string, string>();
  for (const file of new Set([...newest.structs.keys()].map(fileOf))) files.set(`${file}.ts`, printGroup(newest, file));
  return files.set('minors.ts', printDifferences([newest, ...older]));
}

function header(servers: readonly MinorFacts[], types: string): string[] {
  const versions = servers.map(({ gitVersion }) => gitVersion).join(', ');
  return [
    `// Generated from kube-apiserver ${versions} by \`npm run generate:schemas\`. Do not edit.`,
    `import type { ${types} } from '../schema/type-data.ts';`,
    '',
  ];
}

function printGroup(server: MinorFacts, file: string): string {
  return [
    ...header([server], 'GroupData'),
    'export default (): GroupData => ({',
    '  resources: [',
    ...resourcesIn(server, file).map((resource) => `    ${show(resource)},`),
    '  ],',
    '  structs: {',
    ...[...server.structs].flatMap(([name, data]) => (fileOf(name) === file ? printStruct(name, data, '    ') : [])),
    '  },',
    '});',
    '',
  ].join('\n');
}

function resourcesIn({ resources }: MinorFacts, file: string): ResourceData[] {
  return resources.filter(({ struct }) => fileOf(struct) === file);
}

function printStruct(name: string, { atomic, fields }: { atomic?: true; fields: object }, indent: string): string[] {
  return [
    `${indent}${show(name)}: { ${atomic ? 'atomic: true, ' : ''}fields: {`,
    ...Object.entries(fields).map(([field, data]) => `${indent}  ${show(field)}: ${show(data)},`),
    `${indent}} },`,
  ];
}

function printDifferences(servers: readonly MinorFacts[]): string {
  const minors = servers.map(minorIn);
  if (minors.some((minor, index) => index > 0 && minors[index - 1] !== minor + 1))
    throw new Error('The minor versions must follow one another without a gap');
  const gated = new Map<string, Map<string, number[]>>();
  for (const server of servers.toReversed()) {
    for (const [struct, paths] of server.gated) {
      const byPath = gated.get(struct) ?? new Map<string, number[]>();
      gated.set(struct, byPath);
      for (const path of paths) byPath.set(path, [...(byPath.get(path) ?? []), minorIn(server)]);
    }
  }
  return [
    ...header(servers, 'GateData, MinorDifference'),
    `export const NEWEST = ${minors[0]};`,
    `export const OLDEST = ${minors.at(-1)};`,
    '',
    'export const differences = (): readonly MinorDifference[] => [',
    ...servers.flatMap((server, index) => {
      const next = servers[index - 1];
      return next ? printDifference(server, next) : [];
    }),
    '];',
    '',
    'export const GATED: GateData = {',
    ...[...gated].flatMap(([struct, byPath]) => [
      `  ${show(struct)}: {`,
      ...[...byPath].map(([path, minorsOf]) => `    ${show(path)}: ${show(minorsOf)},`),
      '  },',
    ]),
    '};',
    '',
  ].join('\n');
}

function printDifference(server: MinorFacts, next: MinorFacts): string[] {
  const nameOf = ({ struct }: ResourceData): string => struct;
  const [own, later] = [new Set(server.resources.map(nameOf)), new Set(next.resources.map((each) => show(each)))];
  const structs = [...server.structs].flatMap(([name, data]) => {
    const fields = changedFields(data, next.structs.get(name));
    const isSame = Object.keys(fields).length === 0 && data.atomic === next.structs.get(name)?.atomic;
    return isSame && next.structs.has(name) ? [] : printStruct(name, { atomic: data.atomic, fields }, '      ');
  });
  return [
    '  {',
    `    minor: ${minorIn(server)},`,
    `    lacks: ${show([...next.structs.keys()].filter((name) => next.resources.some((each) => nameOf(each) === name) && !own.has(name)))},`,
    '    resources: [',
    ...server.resources.flatMap((resource) => (later.has(show(resource)) ? [] : [`      ${show(resource)},`])),
    '    ],',
    '    structs: {',
    ...structs,
    '    },',
    '  },',
  ];
}

function changedFields({ fields }: StructData, next: StructData | undefined): object {
  const names = [...new Set([...Object.keys(fields), ...Object.keys(next?.fields ?? {})])].sort();
  const changed = names.filter((name) => show(fields[name]) !== show(next?.fields[name]));
  return Object.fromEntries(changed.map((name) => [name, fields[name] ?? null]));
}
