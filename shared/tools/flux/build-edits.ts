import { type JsonObject, listIn, objectsIn } from '../../value/json.ts';

const REPLACED = new Map([
  ['targetNamespace', 'namespace'],
  ['namePrefix', 'namePrefix'],
  ['nameSuffix', 'nameSuffix'],
]);
const APPENDED = ['patches', 'components', 'patchesStrategicMerge'];

/** The fields of a Kustomization's spec that `withSpecEdits` reads. */
export const EDITING_FIELDS = [...REPLACED.keys(), ...APPENDED, 'patchesJson6902', 'images', 'buildMetadata'];

/** The spec is no overlay on the folder's kustomization: kustomize-controller edits that file. */
export function withSpecEdits(kustomization: JsonObject, spec: JsonObject): JsonObject {
  const edited = withKnownSpellings(kustomization);
  // Flux adds this so that Kustomize accepts an empty file, and the annotations then reach the cluster.
  if (listIn(edited, 'resources').length === 0) edited.buildMetadata = ['originAnnotations'];
  if (listIn(spec, 'buildMetadata').length > 0) edited.buildMetadata = listIn(spec, 'buildMetadata');
  for (const [field, key] of REPLACED) if (spec[field]) edited[key] = spec[field];
  for (const key of APPENDED) {
    const added = listIn(spec, key).map((each) => (key === 'patchesStrategicMerge' ? JSON.stringify(each) : each));
    if (added.length > 0) edited[key] = [...listIn(edited, key), ...added];
  }
  for (const { patch, target = null } of objectsIn(spec, 'patchesJson6902')) {
    edited.patchesJson6902 = [...listIn(edited, 'patchesJson6902'), { patch: JSON.stringify(patch), target }];
  }
  for (const image of objectsIn(spec, 'images')) edited.images = withImage(objectsIn(edited, 'images'), image);
  return edited;
}

/** Kustomize's top-level fields. Flux reads them in any case, and drops the others, which Kustomize would refuse. */
const FIELDS = new Map(
  `apiVersion kind metadata openapi namePrefix nameSuffix namespace commonLabels labels commonAnnotations patches
  patchesStrategicMerge patchesJson6902 images imageTags replacements replicas vars sortOptions resources components crds
  bases configMapGenerator secretGenerator helmGlobals helmCharts helmChartInflationGenerator generatorOptions
  configurations generators transformers validators buildMetadata`
    .split(/\s+/)
    .map((field) => [field.toLowerCase(), field]),
);

function withKnownSpellings(kustomization: JsonObject): JsonObject {
  const known: JsonObject = {};
  for (const key in kustomization) {
    const field = FIELDS.get(key.toLowerCase());
    if (field) known[field] = kustomization[key] ?? null;
  }
  return known;
}

function withImage(images: readonly JsonObject[], image: JsonObject): JsonObject[] {
  const index = images.findIndex(({ name }) => name === image.name);
  if (index < 0) return [...images, image];
  const { newName, newTag = '', digest = '' } = image;
  return images.with(index, {
    ...images[index],
    ...(newName ? { newName } : {}),
    ...(newTag || digest ? { newTag, digest } : {}),
  });
}
