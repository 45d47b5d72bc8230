import { Registry } from '../../../shared/apiserver/api/registry.ts';
import { fieldName, fieldStep, formatStep, type Path } from '../../../shared/apiserver/fields/path.ts';
import { childSchema } from '../../../shared/apiserver/merge/fields-of.ts';
import { valueAt } from '../../../shared/apiserver/merge/select.ts';
import { asList, asMap, itemStep } from '../../../shared/apiserver/merge/shape.ts';
import { isDocument } from '../../../shared/apiserver/meta/document-kinds.ts';
import { refOf, sameKind, SECRET, splitApiVersion } from '../../../shared/apiserver/meta/object-ref.ts';
import type { ResourceType } from '../../../shared/apiserver/schema/resource-type.ts';
import { type Schema, SCHEMALESS } from '../../../shared/apiserver/schema/schema.ts';
import { DesiredState } from '../../../shared/release/desired-state.ts';
import type { LiveSource } from '../../../shared/release/live/live-source.ts';
import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import { releaseKey } from '../../../shared/release/release.ts';
import type { ObjectReport } from '../../../shared/release/report/report.ts';
import { MASK } from '../../../shared/release/secret/mask.ts';
import { stringifyJson } from '../../../shared/value/json-text.ts';
import { equal, type Json, type JsonObject, memberAt, scalarsIn } from '../../../shared/value/json.ts';
import type { Keys } from '../../../shared/value/yaml/edit.ts';
import type { Part } from './parts.ts';

/** A live value that a report shows and git lacks. Only a report's value is ever written, so what it hides stays hidden. */
export interface LiveEdit {
  readonly object: ObjectReport;
  /** Empty for an object that was deleted, or that no release holds. */
  readonly path: string;
  /** Absent for a field that was removed. */
  readonly live?: Json;
  readonly mayBePending?: true;
}

/** A live edit, traced to the manifest that would undo it. */
export interface HotFix {
  readonly edit: LiveEdit;
  readonly part: Part;
  readonly manifest: Manifest;
  readonly type: ResourceType;
  readonly path: Path;
  /** What the manifest has there. */
  readonly old: Json | undefined;
  readonly live: Json | undefined;
  readonly liveObject: JsonObject;
}

/** Gives the reason instead, if nothing may be written for it. */
export async function traceEdit(
  edit: LiveEdit,
  parts: readonly Part[],
  open: () => Promise<LiveSource>,
): Promise<HotFix | string> {
  const { apiVersion, kind, namespace = '', name, cluster, release } = edit.object;
  const ref = { group: splitApiVersion(apiVersion).group, kind, namespace, name };
  if (edit.object.drift.some(({ type }) => type === 'unmanaged'))
    return 'no release holds it, and adopt adds no object';
  if (edit.path === '') return 'the object was deleted, and adopt removes none';
  if (sameKind(ref, SECRET)) return 'nothing of a Secret is written';
  if (stringifyJson([edit.path, edit.live ?? null]).includes(MASK)) return "its value may be a Secret's";
  if (isDocument(ref)) return 'it is no Kubernetes object';
  const isIt = ({ object }: Manifest): boolean => {
    const own = refOf(object);
    return sameKind(own, ref) && own.name === name && (!namespace || (own.namespace || namespace) === namespace);
  };
  const part = parts.find(
    (each) =>
      each.cluster === cluster &&
      release !== undefined &&
      releaseKey({ ...each.release.id, tool: release.tool }) === releaseKey(release) &&
      each.manifests.some(isIt),
  );
  const manifest = part?.manifests.find(isIt);
  if (!part || !manifest) return 'no release of this repository renders the object';

  const source = await open();
  const [found] = await source.read([ref]);
  const type = new Registry().byKind(apiVersion, kind) ?? (await customType(edit.object, source));
  const liveObject = found?.state === 'present' ? found.object : {};
  const versions = [manifest.object, liveObject];
  const path = type && versions.map((each) => pathIn(each, edit.path, type.schema)).find(Boolean);
  if (!type || !path) return 'the field was not found in the live object';
  const old = valueAt(manifest.object, path, type.schema);
  // What replaces a Secret's value by hand is the next password.
  const isSecret = (text: string): boolean => manifest.secrets?.some((each) => each && text.includes(each)) ?? false;
  if (scalarsIn(old).some(isSecret)) return 'the field takes its value from a Secret';
  return { edit, part, manifest, type, path, old, live: edit.live, liveObject };
}

/** Values that could not be read may be what gives the field, as a Secret gives a password. */
export function mayBeFromSecret({ manifest, path, live }: HotFix): boolean {
  return manifest.partial !== undefined && typeof live !== 'number' && path.at(-1) !== 'f:image';
}

/** Whether a manifest gives the live value. */
export function isSettledBy({ type, path, live }: HotFix, object: JsonObject): boolean {
  const state = new DesiredState(type, object);
  return equal(state.at(path), live) || (live !== undefined && equal(state.yields(path), live));
}

/** Where a path leads in a value. An item that is missing comes after the last; undefined if one on the way is. */
export function keysOf(root: Json | undefined, path: Path, rootSchema: Schema): Keys | undefined {
  let [value, schema] = [root, rootSchema];
  const keys: (string | number)[] = [];
  for (const [depth, step] of path.entries()) {
    const { list } = schema;
    let key = fieldName(step) ?? asList(value).findIndex((item) => list && itemStep(item, list) === step);
    if (key === -1 && depth < path.length - 1) return undefined;
    if (key === -1) key = asList(value).length;
    keys.push(key);
    [value, schema] = [memberAt(value, key), childSchema(schema, step) ?? SCHEMALESS];
  }
  return keys;
}

async function customType({ apiVersion, kind }: ObjectReport, source: LiveSource): Promise<ResourceType | undefined> {
  const [found] = await source.definitions([{ group: splitApiVersion(apiVersion).group, kind }]);
  return found?.state === 'present' ? new Registry([found.object]).byKind(apiVersion, kind) : undefined;
}

/** A report spells a path as the API server does. Only the object tells which of its dots are part of a key. */
function pathIn(value: Json | undefined, spelled: string, schema: Schema): Path | undefined {
  if (spelled === '') return [];
  const { list } = schema;
  const members = Array.isArray(value)
    ? value.map((item) => [list && itemStep(item, list), item] as const)
    : Object.entries(asMap(value)).map(([key, member]) => [fieldStep(key), member] as const);
  for (const [step, member] of members) {
    if (!step || !spelled.startsWith(formatStep(step))) continue;
    const rest = pathIn(member, spelled.slice(formatStep(step).length), childSchema(schema, step) ?? SCHEMALESS);
    if (rest) return [step, ...rest];
  }
  return undefined;
}
