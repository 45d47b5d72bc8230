// An operator's release in the shape of kube-prometheus: 5 MB of YAML, nearly all of it ten CRDs and thirty dashboards.
import { deployment, many } from './fleet.ts';

const GROUP = 'watch.example.com';
/** The schema's fields at each level: a few CRDs hold a whole Pod, and most are small. */
const WIDTHS = [9, 9, 9, 8, 8, 8, 6, 4, 4, 3];
const WORDS =
  'the a of each target scrape rule label is when must be set by default which its name value selects endpoint'.split(
    ' ',
  );

/** The same for the same seed, so that two releases differ only where they are meant to. */
function prose(seed: number, words: number) {
  const text = many(words, (at) => WORDS[Math.abs(Math.imul(seed + at * 7919, 2654435761) >> 8) % WORDS.length]);
  return text
    .map((word, at) => word + (at % 12 === 11 && at < words - 1 ? '\n' : ' '))
    .join('')
    .trim();
}

function schema(seed: number, width: number, depth: number, release: number): any {
  const description = prose(seed + (seed % 9 === 0 ? release : 0), 6 + (seed % 24));
  if (depth === 0 || seed % 5 === 4) {
    const leaf = [{ type: 'string' }, { type: 'integer', format: 'int32' }, { type: 'string', pattern: '^[a-z]+$' }];
    return { description, ...leaf[seed % 3] };
  }
  const count = width + (seed % 7 === 0 ? release : 0);
  const fields = many(count, (at) => [
    `field${at}`,
    schema((seed * 31 + at * 17 + 1) % 100_003, width - 1, depth - 1, release),
  ]);
  const object = { properties: Object.fromEntries(fields), type: 'object' };
  return seed % 4 === 1 ? { description, items: object, type: 'array' } : { description, ...object };
}

function definition(index: number, release: number) {
  const [kind, plural] = [`Watcher${index}`, `watcher${index}s`];
  const spec = schema(index * 20 + 2, WIDTHS[index], 4, release);
  const rules = { type: 'array', items: { type: 'object', additionalProperties: { type: 'string' } } };
  const openAPIV3Schema = {
    type: 'object',
    properties: { spec: { ...spec, properties: { ...spec.properties, rules } } },
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${GROUP}`, annotations: { release: `1.${release}` } },
    spec: {
      group: GROUP,
      names: { kind, plural },
      scope: 'Namespaced',
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  };
}

const metadataOf = (name: string, release: number) => ({
  name,
  namespace: 'default',
  labels: { release: `1.${release}` },
});

function dashboard(index: number, release: number) {
  const panels = many(60, (at) => ({
    id: at,
    title: prose(index + at, 3),
    gridPos: { h: 7, w: 12, x: 0, y: at * (7 + (at % 4 === 0 ? release : 0)) },
    targets: [{ expr: prose(index * at + (at % 3 === 0 ? release : 0), 11), legendFormat: 'auto' }],
  }));
  const data = { 'dashboard.json': JSON.stringify({ panels }, undefined, 4) };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: metadataOf(`dashboard-${index}`, release), data };
}

function watcher(index: number, release: number) {
  const rules = many(index % 3 === 0 ? 30 : 2, (at) => ({
    alert: `Alert${at}`,
    expr: prose(index + at * release, 30),
  }));
  const metadata = metadataOf(`watcher-${index}`, release);
  return { apiVersion: `${GROUP}/v1`, kind: `Watcher${7 + (index % 3)}`, metadata, spec: { rules } };
}

/** `release` is 0 or 1. */
export const operator = (release: number) => [
  ...many(WIDTHS.length, (index) => definition(index, release)),
  ...many(30 + 5 * release, (index) => dashboard(index, release)),
  ...many(24, (index) => watcher(index, release)),
  ...many(6, (index) => deployment(index, `1.${release}`)),
  ...many(55, (index) => ({
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: metadataOf(`part-${index}`, index % 4 === 0 ? 0 : release),
  })),
];
