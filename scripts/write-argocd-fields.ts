// Records the names of the fields in Argo CD's CRDs, and its sync options, from a checkout of argoproj/argo-cd.
// The CRDs repeat a few maps many times, so each is written once, under the first path that has it.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Json, objectIn, objectsIn } from '../shared/value/json.ts';
import { parseYamlValue } from '../shared/value/yaml/read.ts';

const [checkout] = process.argv.slice(2);
if (!checkout) throw new Error("give the folder of Argo CD's source");
const read = (path: string): string => readFileSync(join(checkout, path), 'utf8');

const maps: Record<string, Record<string, string | null>> = {};
const pathsByContent = new Map<string, string>();

function record(schema: Json | undefined, path: string): string | null {
  const properties = objectIn(objectIn(schema, 'items') ?? schema, 'properties');
  if (!properties) return null;
  const fields = Object.entries(properties).map(([name, below]) => [name, record(below, `${path}.${name}`)] as const);
  const first = pathsByContent.get(JSON.stringify(fields)) ?? path;
  pathsByContent.set(JSON.stringify(fields), first);
  maps[first] = Object.fromEntries(fields);
  return first;
}

const kinds = ['Application', 'ApplicationSet', 'AppProject'].map((kind) => {
  const [version] = objectsIn(
    parseYamlValue(read(`manifests/crds/${kind.toLowerCase()}-crd.yaml`)),
    'spec',
    'versions',
  );
  return [kind, record(objectIn(version, 'schema', 'openAPIV3Schema', 'properties', 'spec'), kind)] as const;
});
const code = ['controller/sync.go', 'gitops-engine/pkg/sync/common/types.go'].map(read).join('');
const syncOptions = [...new Set(code.match(/(?<=")[A-Z]\w+=\w+(?=")/g))].sort();
const fields = { version: read('VERSION').trim(), kinds: Object.fromEntries(kinds), maps, syncOptions };
writeFileSync('test/fixtures/argocd-fields.json', `${JSON.stringify(fields, null, 2)}\n`);
