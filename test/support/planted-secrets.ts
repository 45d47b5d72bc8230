import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { LAST_APPLIED } from '../../shared/apiserver/meta/object-ref.ts';

export const MARKER = 'zq7-planted-value-x9k';
const encoded = (text: string | Buffer) => Buffer.from(text).toString('base64');

/** Whether the marker is in a text, under any layers of base64 and gzip. */
export function holdsMarker(text: string): boolean {
  const unwrapped = (run: string) => {
    const bytes = Buffer.from(run, 'base64');
    return (bytes.subarray(0, 3).toString('hex') === '1f8b08' ? gunzipSync(bytes) : bytes).toString('latin1');
  };
  const runs = text.match(/[A-Za-z0-9+/]{24,}/g) ?? [];
  return text.includes(MARKER) || runs.some((run) => [0, 1, 2, 3].some((at) => holdsMarker(unwrapped(run.slice(at)))));
}

const marked = fc
  .tuple(fc.string({ unit: 'grapheme', maxLength: 5 }), fc.string({ maxLength: 150, size: 'max' }))
  .map(([before, after]) => before + MARKER + after);
const value = fc.oneof(
  marked,
  marked.map((auth) => JSON.stringify({ auths: { 'registry.example': { auth } } })),
);

const manifest = (name: string, rest: object, metadata: object = {}) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace: 'default', ...metadata },
  ...rest,
});

const record = (name: string, text: string, status: string) => {
  const own = JSON.stringify(manifest(name, { stringData: { text } }));
  const release = encoded(gzipSync(JSON.stringify({ name, config: { text }, manifest: own })));
  const metadata = { labels: { owner: 'helm', name, status, version: '1' } };
  return { release, object: manifest(`sh.helm.release.v1.${name}.v1`, {}, metadata) };
};

/** The ways in which a cluster holds a value. */
const SHAPES: ((name: string, text: string) => object)[] = [
  (name, text) => manifest(name, { data: { a: encoded(text), empty: '' } }),
  (name, text) => manifest(name, { data: { a: encoded(Buffer.concat([Buffer.of(0xff, 0), Buffer.from(text)])) } }),
  ...[
    (name: string, text: string) => ({
      [LAST_APPLIED]: `${JSON.stringify(manifest(name, { stringData: { text } }))}\n`,
    }),
    (name: string, text: string) => ({ saved: JSON.stringify(manifest(name, { data: { old: encoded(`${text}0`) } })) }),
    (_: string, text: string) => ({ 'kubernetes.io/change-cause': `kubectl create secret --from-literal=a=${text}` }),
    (_: string, text: string) => ({ 'example.com/url': `postgres://app:${text}@db`, 'example.com/b': encoded(text) }),
    (_: string, text: string) => ({ 'example.com/state': JSON.stringify({ seen: encoded(text) }) }),
  ].map(
    (annotate) => (name: string, text: string) =>
      manifest(name, { data: { a: encoded(text) } }, { annotations: annotate(name, text) }),
  ),
  ...['deployed', 'superseded'].map((status) => (name: string, text: string) => {
    const { release, object } = record(name, text, status);
    return { ...object, type: 'helm.sh/release.v1', data: { release: encoded(release) } };
  }),
  (name, text) => {
    const { release, object } = record(name, text, 'deployed');
    return { ...object, kind: 'ConfigMap', data: { release } };
  },
  (name, text) => {
    const server = encoded(`https://admin:${text}@far.example`);
    const labels = { 'argocd.argoproj.io/secret-type': 'cluster' };
    return manifest(name, { data: { name: server, server, config: encoded(text) } }, { labels });
  },
];

/** Valid manifests, `rounds` of each shape, with the marker in every value. */
export const plantedSecrets = (seed: number, rounds: number): any[] =>
  fc
    .sample(value, { seed, numRuns: rounds * SHAPES.length })
    .map((text, index) => SHAPES[index % SHAPES.length]!(`planted-${index}`, text));
