// By annotations, a ResourceSet fills an object with the data of another, or with a checksum of it.
import {
  describeRef,
  type ObjectRef,
  refKey,
  refOf,
  sameKind,
  SECRET,
} from '../../../../shared/apiserver/meta/object-ref.ts';
import type { Manifest, UnknownValue } from '../../../../shared/release/manifest/manifest.ts';
import { ManifestError } from '../../../../shared/release/manifest/read-manifests.ts';
import type { Rendering } from '../../../../shared/release/release.ts';
import { OPERATOR_GROUP, operatorAnnotation } from '../../../../shared/tools/flux/operator/kinds.ts';
import type { SetTemplate } from './templates.ts';
import { canonicalJson } from '../../../../shared/value/json-text.ts';
import { isObject, type Json, type JsonObject, mapValues, objectIn, stringIn } from '../../../../shared/value/json.ts';
import { sha256 } from '../../../../shared/value/text/sha256.ts';
import { fieldsIn } from '../../../../shared/tools/flux/spec.ts';
import { listed } from '../../../../shared/value/text/wording.ts';
import type { ControllerContext } from '../../controller.ts';

const KINDS = ['ConfigMap', 'Secret'];
const DATA = ['data', 'binaryData', 'stringData'];
const [CHECKSUM, CHECKSUM_FROM] = [`${OPERATOR_GROUP}/checksum`, `${OPERATOR_GROUP}/checksumFrom`];
const ANNOTATION = /(?:copyFrom|checksumFrom)["']?:.*(?:\n\s*(?:ConfigMap|Secret)\/.*)*/g;
const MOST_NAMED = 5;

function refAt(kind: string, place: string): ObjectRef {
  const [namespace = '', name = ''] = place.trim().split('/');
  return { group: '', kind, namespace, name };
}

/** The objects that the templates may take data from. What an input fills in is taken for the namespace of the set. */
export function copiedSources(templates: readonly SetTemplate[], set: JsonObject): ObjectRef[] {
  const { namespace } = refOf(set);
  const places = templates
    .flatMap(({ text }) => text.match(ANNOTATION) ?? [])
    .flatMap((text) => text.replace(/<<.*?>>/g, namespace).match(/[a-z\d-]+\/[a-z\d.-]+(?![\w/.-])/g) ?? []);
  return [...new Set(places)].flatMap((place) => KINDS.map((kind) => refAt(kind, place)));
}

/** A copy of what cannot be read is only defined: it is neither rehearsed nor pruned. */
export async function withCopiedData(
  generated: readonly Manifest[],
  set: ObjectRef,
  context: ControllerContext,
): Promise<Pick<Rendering, 'manifests' | 'definitions' | 'unchecked'>> {
  const own = new Map(generated.map(({ object }) => [refKey(refOf(object)), object]));
  const [manifests, definitions]: [Manifest[], Manifest[]] = [[], []];
  for (const manifest of generated) {
    const ref = refOf(manifest.object);
    const holdsData = ref.group === '' && KINDS.includes(ref.kind);
    const place = holdsData ? operatorAnnotation(manifest.object, 'copyFrom') : undefined;
    const from = place === undefined || sameKind(ref, SECRET) ? undefined : refAt(ref.kind, place);
    const source = from && (await context.get(from));
    if (from && source?.state === 'absent')
      throw new ManifestError(`${describeRef(ref)} is a copy of ${describeRef(from)}, which does not exist`);
    if (from && source?.state === 'present') {
      const { unknownValues = [], secrets = [] } = context.rendered(from)?.manifest ?? {};
      manifests.push({
        ...manifest,
        object: { ...manifest.object, data: objectIn(source.object, 'data') ?? {} },
        unknownValues: [...(manifest.unknownValues ?? []), ...unknownValues.filter(({ at }) => at[0] === 'data')],
        ...(secrets.length > 0 && { secrets }),
      });
    } else if (place !== undefined || (holdsData && operatorAnnotation(manifest.object, 'convertKubeConfigFrom'))) {
      const reason = `the Flux Operator fills ${describeRef(ref)} from an object that is not read`;
      definitions.push({ ...manifest, unknownValues: [{ at: ['data'], reason, from: describeRef(ref) }] });
    } else
      manifests.push(
        withChecksums(manifest, (each) => own.get(refKey(each)) ?? context.rendered(each)?.manifest?.object),
      );
  }
  const names = listed(
    definitions.map(({ object }) => describeRef(refOf(object))),
    MOST_NAMED,
  );
  const message = `${describeRef(set)} fills ${names} with data that is not read.`;
  return { manifests, definitions, unchecked: names ? [{ code: 'object-skipped', message }] : [] };
}

function withChecksums(manifest: Manifest, inGit: (ref: ObjectRef) => JsonObject | undefined): Manifest {
  const marks: UnknownValue[] = [];
  const visit = (value: Json, at: UnknownValue['at']): Json => {
    if (Array.isArray(value)) return value.map((item, index) => visit(item, [...at, index]));
    if (!isObject(value)) return value;
    const sources = at.at(-1) === 'annotations' ? stringIn(value, CHECKSUM_FROM) : undefined;
    if (sources === undefined) return mapValues(value, (member, key) => visit(member, [...at, key]));
    const data = sources.split(',').map((entry) => {
      const [kind = '', ...place] = entry.trim().split('/');
      return [entry.trim(), fieldsIn(inGit(refAt(kind, place.join('/'))) ?? {}, DATA)];
    });
    const reason = 'the Flux Operator works out this checksum';
    marks.push({ at: [...at, CHECKSUM], reason, isStable: true, from: sha256(canonicalJson(data)) });
    return { ...value, [CHECKSUM]: '${checksum}' };
  };
  const object = visit(manifest.object, []) as JsonObject;
  return marks.length > 0
    ? { ...manifest, object, unknownValues: [...(manifest.unknownValues ?? []), ...marks] }
    : manifest;
}
