import { refOf } from '../../apiserver/meta/object-ref.ts';
import { applyMergePatch } from '../../apiserver/patch/merge-patch.ts';
import { ManifestError } from '../../release/manifest/read-manifests.ts';
import {
  getIn,
  isObject,
  type JsonObject,
  listIn,
  objectIn,
  objectsIn,
  stringIn,
  stringsIn,
  withIn,
} from '../../value/json.ts';
import { layered } from '../../value/layered.ts';
import { APPLICATION, RESOURCES_FINALIZER } from './application.ts';
import { embeddedYaml, isZero } from './fields.ts';
import { type GeneratorContext, generatorIn, rowsOf } from './generators.ts';

/** The Applications that an ApplicationSet stands for. Throws ManifestError where Argo CD reports an error. */
export async function generatedApplications(set: JsonObject, context: GeneratorContext): Promise<JsonObject[]> {
  const spec = objectIn(set, 'spec') ?? {};
  const finalizers = getIn(spec, 'syncPolicy', 'preserveResourcesOnDeletion') === true ? [] : [RESOURCES_FINALIZER];
  const applications = new Map<string, JsonObject>();
  for (const entry of objectsIn(spec, 'generators')) {
    const rows = await rowsOf(entry, context);
    const own = objectIn(generatorIn(entry).settings, 'template') ?? {};
    const template = layered(objectIn(spec, 'template') ?? {}, own, (value) => !isZero(value));
    const patch = stringIn(spec, 'templatePatch') ?? '';
    for (const filled of await context.templates.fill({ template, patch }, rows)) {
      const unpatched = asApplication(filled.template, finalizers);
      const application = withIn(patched(unpatched, filled.patch), ['metadata', 'namespace'], refOf(set).namespace);
      const { name } = refOf(application);
      if (!name) throw new ManifestError('it generates an Application without a name');
      if (applications.has(name)) throw new ManifestError(`it generates two Applications called ${name}`);
      applications.set(name, application);
    }
  }
  return [...applications.values()];
}

function asApplication(template: JsonObject, defaultFinalizers: string[]): JsonObject {
  const { name = null, labels = null, annotations = null } = objectIn(template, 'metadata') ?? {};
  const written = stringsIn(template, 'metadata', 'finalizers');
  const metadata = { name, labels, annotations, finalizers: written.length > 0 ? written : defaultFinalizers };
  return {
    apiVersion: `${APPLICATION.group}/v1alpha1`,
    kind: APPLICATION.kind,
    metadata: Object.fromEntries(Object.entries(metadata).filter(([, value]) => !isZero(value))),
    spec: { ...objectIn(template, 'spec'), project: stringIn(template, 'spec', 'project') || 'default' },
  };
}

/** A strategic merge, in which finalizers are the only list that merges. It cannot change the project. */
function patched(application: JsonObject, text: string): JsonObject {
  const patch = embeddedYaml(text, 'templatePatch') ?? {};
  if (!isObject(patch)) throw new ManifestError('templatePatch is not a map');
  const finalizers = new Set([patch, application].flatMap((each) => listIn(each, 'metadata', 'finalizers')));
  const merged = objectIn(applyMergePatch(application, patch)) ?? {};
  const hasFinalizers = listIn(patch, 'metadata', 'finalizers').length > 0;
  const result = hasFinalizers ? withIn(merged, ['metadata', 'finalizers'], [...finalizers]) : merged;
  return withIn(result, ['spec', 'project'], getIn(application, 'spec', 'project'));
}

export function generatingSet(application: JsonObject): string | undefined {
  const owners = objectsIn(application, 'metadata', 'ownerReferences');
  return stringIn(
    owners.find(({ kind }) => kind === 'ApplicationSet'),
    'name',
  );
}
