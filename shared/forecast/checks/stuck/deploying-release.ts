import { describeRef, type ObjectRef, refKey, refOf } from '../../../apiserver/meta/object-ref.ts';
import { objectOf } from '../../../cluster/cluster.ts';
import { APPLICATION } from '../../../tools/argocd/application.ts';
import { inventoryOf } from '../../../tools/flux/inventory.ts';
import { deployersOf } from '../../../tools/flux/secret-sources.ts';
import { keptIn } from '../../../value/grouping.ts';
import { getIn, type JsonObject, objectsIn, stringIn } from '../../../value/json.ts';
import type { RehearsedChange } from '../check.ts';

/** The release that deploys an object, and the API version in which it does. */
export interface DeployingRelease {
  /** Undefined if the object that declares it cannot be read. */
  readonly name?: string;
  readonly apiVersion: string;
  /** Whether that version is known to be the one in git. A deployer sends nothing if only the version changed. */
  readonly isCurrent: boolean;
}

const DEPLOYING_MANAGER =
  /^(?:argocd-.*controller|kustomize-controller|helm-controller|helm|flux-operator|kubectl)$|^kubectl-client/;

/** Finds it for live objects outside the change. Undefined where none is seen, or it is suspended. */
export function deployingReleases(
  change: RehearsedChange,
): (live: JsonObject) => Promise<DeployingRelease | undefined> {
  let applications: Promise<Map<string, DeployingRelease>> | undefined;
  const inventories = new Map<string, Map<string, JsonObject>>();
  return async (live) => {
    const key = refKey(refOf(live));
    const written = objectsIn(live, 'metadata', 'managedFields')
      .filter(({ manager, subresource }) => !subresource && DEPLOYING_MANAGER.test(stringIn(manager) ?? ''))
      .map((entry) => stringIn(entry, 'apiVersion'))
      .at(-1);
    const lastWritten = (name?: string): DeployingRelease | undefined =>
      written === undefined ? undefined : { name, apiVersion: written, isCurrent: false };
    const ref = deployersOf(live).at(-1);
    if (!ref) return (await (applications ??= byApplications(change))).get(key) ?? lastWritten();
    const found = await change.after.get(ref);
    const owner = objectOf(found);
    if (found.state === 'absent' || getIn(owner, 'spec', 'suspend') === true) return undefined;
    if (!owner) return lastWritten();
    const inventory = keptIn(
      inventories,
      refKey(ref),
      () => new Map(inventoryOf(owner)?.map(({ object }) => [refKey(refOf(object)), object])),
    );
    const apiVersion = stringIn(inventory.get(key), 'apiVersion');
    return apiVersion ? { name: describeRef(ref), apiVersion, isCurrent: true } : lastWritten(describeRef(ref));
  };
}

async function byApplications({ graph }: RehearsedChange): Promise<Map<string, DeployingRelease>> {
  const { objects } = await graph.list([APPLICATION], '', 'after');
  return new Map(
    objects.flatMap((application) =>
      objectsIn(application, 'status', 'resources')
        .filter(({ requiresPruning }) => requiresPruning !== true)
        .map((entry) => {
          const text = (key: string): string => stringIn(entry, key) ?? '';
          const ref: ObjectRef = {
            group: text('group'),
            kind: text('kind'),
            namespace: text('namespace'),
            name: text('name'),
          };
          const name = describeRef(refOf(application));
          return [refKey(ref), { name, apiVersion: `${ref.group}/${text('version')}`, isCurrent: true }] as const;
        }),
    ),
  );
}
