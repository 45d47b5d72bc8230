import { versionPath } from '../../shared/apiserver/schema/server.ts';
import type { FieldData, ResourceData, StructData } from '../../shared/apiserver/schema/type-data.ts';
import { innermost } from '../../shared/apiserver/schema/type-data.ts';
import { stringIn } from '../../shared/value/json.ts';
import { DecodingOracle } from './decoding-oracle.ts';
import { type Discovered, discover } from './discovery.ts';
import { fieldData } from './field-data.ts';
import { findGatedFields, type GatedFields } from './gates.ts';
import { Prober, type Root } from './probe.ts';
import { readStructs, type Structs } from './structs.ts';

/** All that is generated of one Kubernetes minor version. */
export interface MinorFacts {
  readonly gitVersion: string;
  readonly resources: readonly ResourceData[];
  /** In the order of their names. */
  readonly structs: ReadonlyMap<string, StructData>;
  readonly gated: GatedFields;
}

const SCALE: Root = {
  struct: 'autoscaling.v1.Scale',
  method: 'PUT',
  path: '/apis/apps/v1/namespaces/default/deployments/x/scale',
};

/** Starts the server that is in the folder `tools`, and asks it. */
export async function readMinor(tools: string): Promise<MinorFacts> {
  const oracle = await DecodingOracle.start(tools);
  try {
    const { server } = oracle;
    const gitVersion = stringIn((await server.request('GET', '/version')).body, 'gitVersion') ?? '';
    const discovered = await discover(server);
    const declared = await readStructs(server, new Set(discovered.map(({ apiVersion }) => apiVersion)));
    const roots = discovered.map((resource) => ({ ...resource, ...rootOf(resource, declared) }));
    const prober = new Prober(declared, oracle);
    const used = new Set<string>();
    for (const root of [SCALE, ...roots]) for (const name of await prober.explore(root)) used.add(name);
    const keys = listKeys(declared);
    return {
      gitVersion,
      resources: roots.map(({ facts, struct }) => ({ ...facts, struct })),
      structs: new Map([...used].sort().map((name) => [name, structData(name, declared, prober, keys)])),
      gated: await findGatedFields(server, tools, roots, declared),
    };
  } finally {
    await oracle.stop();
  }
}

function rootOf({ apiVersion, facts: { kind, namespaced, plural } }: Discovered, structs: Structs): Root {
  const [struct] = [...structs].find(([, each]) => each.kind === `${apiVersion} ${kind}`) ?? [];
  if (!struct) throw new Error(`OpenAPI does not describe ${kind}`);
  return {
    struct,
    method: 'POST',
    path: `${versionPath(apiVersion)}${namespaced ? '/namespaces/default' : ''}/${plural}`,
  };
}

/** The fields that some list is keyed by, as `struct field`. */
function listKeys(structs: Structs): Set<string> {
  const fields = [...structs.values()].flatMap((struct) => [...struct.fields.values()]);
  return new Set(fields.flatMap(({ type, keys = [] }) => keys.map((key) => `${innermost(type)} ${key}`)));
}

function structData(name: string, structs: Structs, prober: Prober, keys: ReadonlySet<string>): StructData {
  const struct = structs.get(name);
  const fields = [...(struct?.fields ?? [])].map(([field, declared]) => [
    field,
    shortened(fieldData(declared, prober.observationsOf(name, field), keys.has(`${name} ${field}`))),
  ]);
  return { ...(struct?.atomic && { atomic: true }), fields: Object.fromEntries(fields) };
}

function shortened({ type, default: given, ...rest }: FieldData): string | FieldData {
  const facts = { default: given, ...rest };
  return Object.values(facts).every((value) => value === undefined) ? type : { type, ...facts };
}
