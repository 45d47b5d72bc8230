// Helm keeps each revision of a release in a Secret: its record. A record holds values and Secrets, so a mirror gets
// only the facts below, in an annotation, and its revision and status in the labels that Helm gives it.
import { refOf, sameKind, SECRET } from '../../apiserver/meta/object-ref.ts';
import { ManifestError, readManifests } from '../../release/manifest/read-manifests.ts';
import { stringifyJson, tryParseJson } from '../../value/json-text.ts';
import { getIn, isEmpty, type JsonObject, listIn, objectIn, stringIn, withIn } from '../../value/json.ts';
import { unlessThrown } from '../../value/unless-thrown.ts';

export interface RecordFacts {
  /** `name-version`. */
  readonly chart: string;
  readonly serverSide: boolean;
  /** In bytes, as the API server counts a Secret. */
  readonly size: number;
  /** Whether it was given values besides the chart's own. */
  readonly hasValues: boolean;
  /** Each with only its API version, kind, name and namespace. */
  readonly objects: readonly JsonObject[];
}

export interface Revision {
  readonly number: number;
  readonly status: string;
  readonly secret: JsonObject;
}

/** The most that a Secret holds. */
export const LARGEST_RECORD = 1024 * 1024;

const FACTS = 'fieldgate/helm-release';

export function isRecord(object: JsonObject): boolean {
  return object.type === 'helm.sh/release.v1' && sameKind(refOf(object), SECRET);
}

/** With `HELM_DRIVER=configmap`. No forecast reads such a record, but it holds the release's Secrets all the same. */
export function isConfigMapRecord(object: JsonObject): boolean {
  const { group, kind, name } = refOf(object);
  return group === '' && kind === 'ConfigMap' && name.startsWith('sh.helm.release.v1.');
}

export function revisionOf(secret: JsonObject): Revision {
  const label = (name: string): string => stringIn(secret, 'metadata', 'labels', name) ?? '';
  return { number: Number(label('version')) || 0, status: label('status'), secret };
}

/** The objects of a decoded record's manifest, whole. Undefined if it cannot be read. */
export function recordedObjects(release: JsonObject): JsonObject[] | undefined {
  const file = unlessThrown(ManifestError, () => readManifests(stringIn(release, 'manifest') ?? ''));
  return file && [...file.manifests, ...(file.encrypted ?? [])].map(({ object }) => object);
}

export function factsOf(release: JsonObject, objects: readonly JsonObject[], size: number): RecordFacts {
  return {
    chart: ['name', 'version'].map((key) => stringIn(release, 'chart', 'metadata', key)).join('-'),
    serverSide: release.apply_method === 'ssa',
    size,
    hasValues: !isEmpty(objectIn(release, 'config') ?? {}),
    objects: objects.map(outlineOf),
  };
}

export function outlineOf(object: JsonObject): JsonObject {
  const { kind, namespace, name } = refOf(object);
  const apiVersion = stringIn(object, 'apiVersion') ?? '';
  return { apiVersion, kind, metadata: { name, ...(namespace && { namespace }) } };
}

/** A record without its content. */
export function withFactsOnly(secret: JsonObject, facts: RecordFacts | undefined): JsonObject {
  const emptied = withIn(secret, ['data'], undefined);
  if (!facts) return emptied;
  const { chart, serverSide, size, hasValues, objects } = facts;
  return withIn(
    emptied,
    ['metadata', 'annotations', FACTS],
    stringifyJson({ chart, serverSide, size, hasValues, objects }),
  );
}

export function factsIn(secret: JsonObject): RecordFacts | undefined {
  const facts = tryParseJson(stringIn(secret, 'metadata', 'annotations', FACTS) ?? 'null');
  if (!Array.isArray(getIn(facts, 'objects'))) return undefined;
  return {
    chart: stringIn(facts, 'chart') ?? '',
    serverSide: getIn(facts, 'serverSide') === true,
    size: Number(getIn(facts, 'size') ?? 0),
    hasValues: getIn(facts, 'hasValues') !== false,
    objects: listIn(facts, 'objects').map((object) => outlineOf(objectIn(object) ?? {})),
  };
}
