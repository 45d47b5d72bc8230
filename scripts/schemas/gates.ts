// A field is gated if a server with its default gates loses it, and the same server with every gate on does not.
import { readdirSync, readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { innermost, POD_SPEC } from '../../shared/apiserver/schema/type-data.ts';
import { equal, getIn, type Json, type JsonObject, listIn, objectIn, objectsIn } from '../../shared/value/json.ts';
import { canonicalJson } from '../../shared/value/json-text.ts';
import { KubeApiServer } from '../cluster/kube-apiserver.ts';
import { type Root, sampleOf } from './probe.ts';
import type { Structs } from './structs.ts';

/** Paths that pass through lists, by the struct of their kind. Those of a pod spec are under `POD_SPEC`. */
export type GatedFields = ReadonlyMap<string, readonly string[]>;

interface Step {
  readonly field: string;
  readonly type: string;
}

interface Probe {
  readonly root: Root;
  /** A valid object, if there is one, so that a field shows in the answer even if nothing validates it. */
  readonly base: JsonObject;
  readonly steps: readonly Step[];
}

const SAMPLES = new URL('../../test/kinds/samples/', import.meta.url);
const EVERY_GATE = '--feature-gates=AllAlpha=true,AllBeta=true';
/** Every kind treats its pod spec alike, so one is probed. */
const POD_HOLDER = 'core.v1.PodTemplate';
const LEAST_POD = {
  template: {
    spec: {
      containers: [{ name: 'x', image: 'x' }],
      initContainers: [{ name: 'y', image: 'y', restartPolicy: 'Always' }],
      volumes: [{ name: 'x' }],
    },
  },
};

export async function findGatedFields(
  server: KubeApiServer,
  tools: string,
  roots: readonly Root[],
  structs: Structs,
): Promise<GatedFields> {
  const samples = readdirSync(SAMPLES)
    .flatMap((file) => parseAllDocuments(readFileSync(new URL(file, SAMPLES), 'utf8')))
    .map((document) => document.toJS() as Record<string, string>);
  const open = await KubeApiServer.start({ tools, flags: [EVERY_GATE, '--runtime-config=api/all=true'] });
  const gated = new Map<string, string[]>();
  const explore = async (probe: Probe, struct: string): Promise<void> => {
    for (const [field, { type }] of structs.get(struct)?.fields ?? []) {
      const inner = { ...probe, steps: [...probe.steps, { field, type }] };
      if (!isWorthProbing(inner)) continue;
      if ((await loses(server, inner)) && !(await loses(open, inner))) {
        const fields = inner.steps.map((step) => step.field);
        const [owner, keys] =
          probe.root.struct === POD_HOLDER ? [POD_SPEC, fields.slice(2)] : [probe.root.struct, fields];
        gated.set(owner, [...(gated.get(owner) ?? []), keys.join('.')]);
      } else await explore(inner, innermost(type));
    }
  };
  try {
    for (const root of roots) {
      const sample = samples.find(({ apiVersion, kind }) => structs.get(root.struct)?.kind === `${apiVersion} ${kind}`);
      const base =
        root.struct === POD_HOLDER
          ? { metadata: { name: 'x' }, ...LEAST_POD }
          : (sample ?? { metadata: { name: 'x' } });
      await explore({ root, base, steps: [] }, root.struct);
    }
  } finally {
    await open.stop();
  }
  return gated;
}

function isWorthProbing({ root, steps }: Probe): boolean {
  const [{ field, type } = { field: '', type: '' }, ...above] = steps.toReversed();
  if (['metadata', 'status', 'ephemeralContainers'].includes(field) || type.includes('JSONSchemaProps')) return false;
  return type === POD_SPEC ? root.struct === POD_HOLDER : above.length > 0 || !['apiVersion', 'kind'].includes(field);
}

/** Whether setting the field leaves no trace: neither in the object that comes back, nor in the reasons for refusing it. */
async function loses(server: KubeApiServer, { root, base, steps }: Probe): Promise<boolean> {
  const send = (value: Json | undefined): Promise<{ status: number; body: JsonObject }> =>
    server
      .request('POST', `${root.path}?dryRun=All&fieldValidation=Ignore`, { body: withField(base, steps, value) })
      // Some invalid objects crash the handler, which hangs up.
      .catch(() => ({ status: 0, body: {} }));
  const valueIn = (object: JsonObject): Json | undefined =>
    steps.reduce<Json | undefined>((outer, { field }) => getIn(first(outer), field), object);
  // A struct or a list that the sample has there is valid, and so tells more than an empty one.
  const given = valueIn(base);
  const sample = typeof given === 'object' ? given : sampleOf(steps.at(-1)?.type ?? '');
  const answer = await send(sample);
  if (answer.status === 201) {
    const kept = valueIn(answer.body);
    return kept === undefined || (typeof sample !== 'object' && !equal(kept, sample));
  }
  return answer.status === 422 && equal(causesOf(answer.body), causesOf((await send(undefined)).body));
}

const first = (value: Json | undefined): Json | undefined => (Array.isArray(value) ? value[0] : value);

function causesOf(status: JsonObject): string[] {
  return listIn(status, 'details', 'causes').map(canonicalJson).sort();
}

/** Sets or removes a field, in the first item of each list on the way. */
function withField(holder: JsonObject, [step, ...rest]: readonly Step[], value: Json | undefined): JsonObject {
  if (!step) return holder;
  const { [step.field]: held, ...others } = holder;
  if (rest.length === 0) return value === undefined ? others : { ...others, [step.field]: value };
  // An item that already leads that way is the likeliest to stay valid.
  const leads = (item: JsonObject): number => Number(rest[0] !== undefined && rest.length > 1 && rest[0].field in item);
  const [item = objectIn(held) ?? {}, ...items] = objectsIn(held).toSorted((a, b) => leads(b) - leads(a));
  const inner = withField(item, rest, value);
  if (step.type.startsWith('{}')) return { ...others, [step.field]: { x: inner } };
  return { ...others, [step.field]: step.type.startsWith('[]') ? [inner, ...items] : inner };
}
