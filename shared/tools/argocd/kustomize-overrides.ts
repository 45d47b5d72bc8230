import { ManifestError } from '../../release/manifest/read-manifests.ts';
import {
  compareText,
  equal,
  getIn,
  type JsonObject,
  listIn,
  objectIn,
  objectsIn,
  stringIn,
  stringsIn,
} from '../../value/json.ts';
import { isZero, textEntriesIn } from './fields.ts';
import type { Expand } from './source.ts';

const IMAGE_PARTS = ['newName', 'newTag', 'digest'] as const;

/** The kustomization after the `kustomize edit` commands that Argo CD runs for a source's `kustomize` block. */
export function withOverrides(kustomization: JsonObject, overrides: JsonObject, expand: Expand): JsonObject {
  const appended = (key: string): JsonObject[string] => {
    const present = listIn(kustomization, key);
    const added = listIn(overrides, key).filter((item) => key === 'patches' || !present.includes(item));
    return added.length > 0 ? [...present, ...added] : null;
  };
  const edits: JsonObject = {
    namePrefix: overrides.namePrefix ?? null,
    nameSuffix: overrides.nameSuffix ?? null,
    namespace: overrides.namespace ?? null,
    images: imagesOf(kustomization, stringsIn(overrides, 'images').map(expand)),
    replicas: replicasOf(kustomization, objectsIn(overrides, 'replicas')),
    ...labelsOf(kustomization, overrides, expand),
    commonAnnotations: annotationsOf(kustomization, overrides, expand),
    patches: appended('patches'),
    components: appended('components'),
  };
  return { ...kustomization, ...Object.fromEntries(Object.entries(edits).filter(([, value]) => !isZero(value))) };
}

/** An override replaces the whole entry of its name, except for the parts that it gives as `*`. */
function imagesOf(kustomization: JsonObject, overrides: readonly string[]): JsonObject[] {
  if (overrides.length === 0) return [];
  const present = new Map(
    objectsIn(kustomization, 'images')
      .toReversed()
      .map((each) => [stringIn(each, 'name') ?? '', each]),
  );
  const images = new Map(present);
  for (const override of overrides) {
    const image = parseImage(override);
    const parts = IMAGE_PARTS.flatMap((key) => {
      const value = image[key] === '*' ? getIn(present.get(image.name), key) : image[key];
      return value ? [[key, value] as const] : [];
    });
    images.set(image.name, { name: image.name, ...Object.fromEntries(parts) });
  }
  return [...images].sort(([a], [b]) => compareText(a, b)).map(([, image]) => image);
}

/** `name=newName:tag@digest`, or `name:tag@digest`. */
function parseImage(text: string): { name: string } & Partial<Record<(typeof IMAGE_PARTS)[number], string>> {
  const [reference = '', name] = text.split('=').reverse();
  const [, image = '', newTag, digest] = /^([^@]*?)(?::([^:/@]*))?(?:@(.*))?$/s.exec(reference) ?? [];
  if (name !== undefined) return { name, newName: image, newTag, digest };
  if (!newTag && !digest) throw new ManifestError(`the Kustomize image "${text}" has no new name, tag or digest`);
  return { name: image, newTag, digest };
}

function replicasOf(kustomization: JsonObject, overrides: readonly JsonObject[]): JsonObject[] {
  if (overrides.length === 0) return [];
  const counts = overrides.map(({ name = '', count = 0 }) => {
    if (!Number.isInteger(Number(count))) throw new ManifestError('a count in the Kustomize replicas is no integer');
    return { name, count: Number(count) };
  });
  return [...new Map([...objectsIn(kustomization, 'replicas'), ...counts].map((each) => [each.name, each])).values()];
}

function labelsOf(kustomization: JsonObject, overrides: JsonObject, expand: Expand): JsonObject {
  const labels = textEntriesIn(overrides, 'commonLabels').map(([key, value]) => [key, expand(value)] as const);
  if (labels.length === 0) return {};
  const add = (present: JsonObject | undefined): JsonObject => adding(present, labels, overrides, 'forceCommonLabels');
  const includeTemplates = overrides.labelIncludeTemplates === true;
  if (overrides.labelWithoutSelector !== true) {
    if (includeTemplates) throw new ManifestError('labelIncludeTemplates needs labelWithoutSelector');
    return { commonLabels: add(objectIn(kustomization, 'commonLabels')) };
  }
  const groups = objectsIn(kustomization, 'labels');
  const alike = groups.find(
    (group) => !group.includeSelectors && equal(group.includeTemplates ?? false, includeTemplates),
  );
  if (!alike) return { labels: [...groups, { pairs: add({}), includeTemplates }] };
  return {
    labels: groups.map((group) => (group === alike ? { ...group, pairs: add(objectIn(group, 'pairs')) } : group)),
  };
}

function annotationsOf(kustomization: JsonObject, overrides: JsonObject, expand: Expand): JsonObject {
  const annotations = textEntriesIn(overrides, 'commonAnnotations').map(
    ([key, value]) => [key, overrides.commonAnnotationsEnvsubst === true ? expand(value) : value] as const,
  );
  return adding(objectIn(kustomization, 'commonAnnotations'), annotations, overrides, 'forceCommonAnnotations');
}

function adding(
  present: JsonObject | undefined,
  entries: readonly (readonly [string, string])[],
  overrides: JsonObject,
  force: string,
): JsonObject {
  const [taken] = entries.find(([key]) => getIn(present, key) !== undefined) ?? [];
  if (taken !== undefined && overrides[force] !== true) {
    throw new ManifestError(`the kustomization already sets ${taken}: replacing it needs ${force}`);
  }
  return { ...present, ...Object.fromEntries(entries.map(([key, value]) => [key, value.replace(/^"(.*)"$/s, '$1')])) };
}
