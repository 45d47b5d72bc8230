// A Secret's value gets into other objects through `substituteFrom` and `valuesFrom`. Among those objects may be a child's
// spec, or a ConfigMap that another release reads, which then hand it on.
import { type ObjectRef, refKey, refOf } from '../../apiserver/meta/object-ref.ts';
import type { LiveSource } from '../../release/live/live-source.ts';
import type { ReleaseId } from '../../release/report/report.ts';
import { type JsonObject, objectsIn, stringIn } from '../../value/json.ts';
import { RESOURCE_SET, SET_LABELS } from './operator/kinds.ts';
import { HELM_GROUP, KUSTOMIZE_GROUP } from './references.ts';

export const DEPLOYING_KINDS = [
  { group: KUSTOMIZE_GROUP, kind: 'Kustomization' },
  { group: HELM_GROUP, kind: 'HelmRelease' },
];

/** The Kustomization, the HelmRelease and the ResourceSet that an object's labels name. */
export function deployersOf(object: JsonObject | undefined): ObjectRef[] {
  return [...DEPLOYING_KINDS, RESOURCE_SET].flatMap((kind) => {
    const prefix = kind === RESOURCE_SET ? SET_LABELS : kind.group;
    const [name, namespace] = ['name', 'namespace'].map((key) =>
      stringIn(object, 'metadata', 'labels', `${prefix}/${key}`),
    );
    return name && namespace ? { ...kind, namespace, name } : [];
  });
}

/** The Kustomization or HelmRelease that a release stands for, if it stands for one. */
export function declarersOf({ tool, kind, namespace, name }: ReleaseId): ObjectRef[] {
  return DEPLOYING_KINDS.flatMap((each) => (tool === 'flux' && each.kind === kind ? { ...each, namespace, name } : []));
}

/** The ConfigMaps and Secrets from which a Kustomization or a HelmRelease takes values. */
export function valueSourcesOf(object: JsonObject): ObjectRef[] {
  const entries = [
    ...objectsIn(object, 'spec', 'postBuild', 'substituteFrom'),
    ...objectsIn(object, 'spec', 'valuesFrom'),
  ];
  return entries.map((entry) => ({
    group: '',
    kind: stringIn(entry, 'kind') ?? '',
    namespace: refOf(object).namespace,
    name: stringIn(entry, 'name') ?? '',
  }));
}

/**
 * By their keys, whether these live objects take a Secret's value, at first hand or not. One that cannot be read may.
 * One that does not exist has no entry.
 */
export async function secretTakers(
  refs: readonly ObjectRef[],
  source: Pick<LiveSource, 'read'>,
): Promise<Map<string, boolean>> {
  const takes = new Map<string, boolean>();
  const givers = new Map<string, string[]>();
  for (let wanted = refs; wanted.length > 0; ) {
    const fresh = [...new Map(wanted.map((ref) => [refKey(ref), ref]))].filter(([key]) => !givers.has(key));
    const lookups = fresh.length > 0 ? await source.read(fresh.map(([, ref]) => ref)) : [];
    wanted = fresh.flatMap(([key], index) => {
      const found = lookups[index];
      const next = found?.state === 'present' ? [...valueSourcesOf(found.object), ...deployersOf(found.object)] : [];
      const isTaker = found?.state !== 'present' || next.some(({ kind }) => kind === 'Secret');
      if (found?.state !== 'absent') takes.set(key, isTaker);
      givers.set(key, next.map(refKey));
      return isTaker ? [] : next;
    });
  }
  const reachesTaker = (start: string): boolean => {
    const reached = new Set([start]);
    for (const key of reached) for (const giver of givers.get(key) ?? []) reached.add(giver);
    return [...reached].some((key) => takes.get(key));
  };
  return new Map([...takes.keys()].map((key) => [key, reachesTaker(key)]));
}
