// What kustomize-controller and helm-controller do alike.
import { describeRef, type ObjectRef, refKey, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import { objectOf } from '../../../shared/cluster/cluster.ts';
import { describeRelease } from '../../../shared/release/release.ts';
import type { Unchecked } from '../../../shared/release/report/report.ts';
import { type ControllerFlags, flagsOf } from '../../../shared/tools/flux/controller-flags.ts';
import { dependenciesOf, sourceRefOf } from '../../../shared/tools/flux/spec.ts';
import { getIn, type JsonObject, stringIn } from '../../../shared/value/json.ts';
import type { ControllerContext } from '../controller.ts';
import type { DeclaredRelease } from '../declared-release.ts';

/** A version, as a tag may spell it. */
export const EXACT_VERSION = /^v?\d+\.\d+\.\d+(?:[-+_][\w.+-]*)?$/;

/** Stands for the revision of a suspended source, which stays where it is. */
export const SUSPENDED_SOURCE = 'what a suspended source has fetched';

type ControllerName = 'kustomize' | 'helm';

function deploymentOf(name: ControllerName): ObjectRef {
  return { group: 'apps', kind: 'Deployment', namespace: 'flux-system', name: `${name}-controller` };
}

/** The flags of a controller where Flux is usually installed, and the managers that the configuration adds. */
export function controllerFlags(name: ControllerName, context: ControllerContext): Promise<ControllerFlags> {
  return context.once(`flags ${context.cluster} ${name}`, async () => {
    const flags = flagsOf(objectOf(await context.liveObject(deploymentOf(name))));
    const configured = context.config.defaults.options.flux?.overrideManagers ?? [];
    return { ...flags, overrideManagers: [...flags.overrideManagers, ...configured] };
  });
}

/** Why the controller's flags forbid an object's source, if they do. */
export async function sourceRefusal(
  name: ControllerName,
  object: JsonObject,
  context: ControllerContext,
): Promise<string | undefined> {
  const source = sourceRefOf(object);
  if (source.namespace !== refOf(object).namespace && (await controllerFlags(name, context)).staysInNamespace)
    return `its source, ${describeRef(source)}, is in another namespace, and Flux runs with --no-cross-namespace-refs`;
  if (source.kind !== 'ExternalArtifact') return undefined;
  // One change may well open the gate and bring its first user.
  const { gates } = flagsOf(objectOf(await context.get(deploymentOf(name))));
  if (!gates || gates.get('ExternalArtifact')) return undefined;
  return `its source is ${describeRef(source)}, and ${name}-controller runs without --feature-gates=ExternalArtifact=true`;
}

/** Whether the account that it is deployed as is gone. Flux then deletes nothing along with the object. */
export async function lacksAccount(
  object: JsonObject,
  { defaultAccount }: ControllerFlags,
  context: ControllerContext,
): Promise<boolean> {
  const name = stringIn(object, 'spec', 'serviceAccountName') || defaultAccount;
  if (!name || context.side !== 'base' || context.rendered(refOf(object))?.isEdited !== true) return false;
  const account = { group: '', kind: 'ServiceAccount', namespace: refOf(object).namespace, name };
  return (await context.liveObject(account)).state === 'absent';
}

/** With a `kubeConfig`, the cluster goes by the name of the Secret or ConfigMap that holds it. */
export function destinationOf(spec: JsonObject, { cluster, config }: ControllerContext): string {
  const name =
    stringIn(spec, 'kubeConfig', 'secretRef', 'name') ?? stringIn(spec, 'kubeConfig', 'configMapRef', 'name');
  return name === undefined ? cluster : (config.destinations.get(name) ?? name);
}

/** The base of a change, and a drift run, are about the version that a range led to, not about a newer one. */
export function isAsDeployed({ side, trees }: ControllerContext): boolean {
  return side === 'base' || !trees.base;
}

/** A registry is trusted as a whole, and a chart repository by its address. */
export function trustedPart(url: string): string {
  return /^oci:\/\/[^/]+/.exec(url)?.[0] ?? url;
}

/** A note for each entry of `dependsOn` that names nothing, or leads back to the object. */
export async function endlessWaits(object: JsonObject, context: ControllerContext): Promise<Unchecked[]> {
  const notes: Unchecked[] = [];
  const own = refOf(object);
  for (const ref of dependenciesOf(object)) {
    const isMissing = (await context.get(ref)).state === 'absent';
    if (!isMissing && !(await waitsFor(ref, own, context))) continue;
    const why = isMissing ? 'does not exist' : 'waits for it in turn';
    const message = `${describeRef(own)} depends on ${describeRef(ref)}, which ${why}. Flux deploys none of it until that is ready.`;
    notes.push({ code: 'release-waits', message });
  }
  return notes;
}

async function waitsFor(start: ObjectRef, wanted: ObjectRef, context: ControllerContext): Promise<boolean> {
  const reached = new Map([[refKey(start), start]]);
  for (const ref of reached.values()) {
    const found = await context.get(ref);
    if (found.state === 'present') for (const next of dependenciesOf(found.object)) reached.set(refKey(next), next);
  }
  return reached.has(refKey(wanted));
}

/** For an object that the change adds: the live ones of its kind that the change deletes, and that then clean up. */
export async function replacedPeers(object: JsonObject, context: ControllerContext): Promise<JsonObject[]> {
  if (context.side !== 'head' || (await context.liveObject(refOf(object))).state !== 'absent') return [];
  const { group, kind } = refOf(object);
  const kept = new Set((await context.list({ group, kind })).map((each) => refKey(refOf(each))));
  const live = await context.liveObjects({ group, kind });
  return live.filter((each) => !kept.has(refKey(refOf(each))) && getIn(each, 'spec', 'suspend') !== true);
}

/** What a suspended object declares: it deploys nothing and prunes nothing, even when it is deleted. */
export function suspended(release: DeclaredRelease, { selection }: ControllerContext): DeclaredRelease {
  // Suspending is the usual first step of a hot-fix, so a drift run compares it all the same.
  if (selection.isForDrift) return { ...release, halt: 'suspended' };
  const note = `${describeRelease(release.id)} is suspended. Nothing of it is deployed or checked until it is resumed.`;
  return {
    ...release,
    options: { ...release.options, prune: false },
    halt: 'suspended',
    settings: ['suspended', release.settings],
    inventory: () => [],
    uninstalls: false,
    render: async () => ({ manifests: [], notes: [note] }),
  };
}
