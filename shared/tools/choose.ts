import { HELM_HOOK } from './helm/hooks.ts';
import { fieldsOf } from '../apiserver/merge/fields-of.ts';
import type { Owner } from '../apiserver/ownership/owner.ts';
import type { DeployerName, PlanOptions } from '../release/options.ts';
import { argocd } from './argocd/deployer.ts';
import { ARGOCD_HOOK } from './argocd/order.ts';
import type { Deployer, Profile, ManagedObject, Tool } from './deployer.ts';
import { fieldgate } from './fieldgate.ts';
import { flux } from './flux/deployer.ts';
import { helm } from './helm/deployer.ts';
import { appliedClientSide, CLIENT_SIDE_MANAGER, kubectl, kubectlClient } from './kubectl/deployer.ts';
import { annotationOf } from './metadata.ts';
import { ssa } from './ssa.ts';

const PROFILES: Record<Tool, Profile> = {
  ssa,
  kubectl,
  'kubectl-client': kubectlClient,
  helm,
  argocd,
  flux,
  fieldgate,
};

const TOOL_BY_MANAGER: ReadonlyMap<string, Tool> = new Map([
  ['kustomize-controller', 'flux'],
  ['helm-controller', 'flux'],
  ['argocd-controller', 'argocd'],
  ['argocd-application-controller', 'argocd'],
  ['helm', 'helm'],
  ['fieldgate', 'fieldgate'],
  ['kubectl', 'kubectl'],
  [CLIENT_SIDE_MANAGER, 'kubectl-client'],
]);

/** Of several tools that have written an object, the first deploys it: a kubectl run on top of Argo CD is an edit. */
const PRECEDENCE: readonly Tool[] = ['flux', 'argocd', 'helm', 'fieldgate', 'ssa', 'kubectl', 'kubectl-client'];

/** The tools that have several modes or managers. */
const READ_FROM_LIVE: readonly DeployerName[] = ['auto', 'flux', 'argocd', 'helm'];

/** `neighbours` gives the trace that the release's other objects agree on, for an object that has none. */
export function chooseDeployer(managed: ManagedObject, neighbours: () => Owner | undefined): Deployer {
  const { deployer = 'auto' } = managed.options;
  const trace = READ_FROM_LIVE.includes(deployer) ? (traceOn(managed) ?? neighbours()) : undefined;
  const tool = deployer !== 'auto' ? deployer : trace ? toolOf(trace) : guess(managed);
  return PROFILES[tool ?? 'ssa'](managed, trace);
}

/** The managers under which a deployer writes unless told otherwise, in order of precedence. */
export function managersOf(deployer: DeployerName): string[] {
  const tools = deployer === 'auto' ? PRECEDENCE : [deployer === 'ssa' ? 'fieldgate' : deployer];
  return tools.flatMap((tool) => [...TOOL_BY_MANAGER].flatMap(([manager, its]) => (its === tool ? manager : [])));
}

/** The managedFields entry that the object's deployer left. */
export function traceOn(managed: Pick<ManagedObject, 'options' | 'type' | 'manifest' | 'owners'>): Owner | undefined {
  const { options, type, manifest, owners } = managed;
  const writers = owners.filter(({ subresource }) => !subresource);
  const candidates = writers
    .filter((owner) => mayDeploy(owner, options) && !writers.some((other) => supersedes(other, owner)))
    .sort((a, b) => PRECEDENCE.indexOf(toolOf(a)) - PRECEDENCE.indexOf(toolOf(b)));
  const [first] = candidates;
  if (!first || writers.length === 1 || options.fieldManager !== undefined) return first;
  if (candidates.length === 1 && toolOf(first) !== 'ssa') return first;

  // A tool that holds little of the manifest has only patched the object, and so may any applier of unknown name.
  const written = fieldsOf(manifest, type.schema);
  const shares = new Map(writers.map((owner) => [owner, owner.fields.intersection(written).leaves().length]));
  const holdsMost = (owner: Owner, rivals: readonly Owner[]): boolean =>
    rivals.every((rival) => 2 * (shares.get(owner) ?? 0) >= (shares.get(rival) ?? 0));
  return candidates.find((owner) => holdsMost(owner, toolOf(owner) === 'ssa' ? writers : candidates));
}

/** For an object that no deployer has touched. Only one tool runs each kind of hook. */
function guess({ options: { fieldManager }, manifest }: ManagedObject): Tool | undefined {
  if (fieldManager !== undefined) return TOOL_BY_MANAGER.get(fieldManager);
  if (annotationOf(manifest, ARGOCD_HOOK) !== undefined) return 'argocd';
  return annotationOf(manifest, HELM_HOOK) === undefined ? undefined : 'helm';
}

export function toolOf(owner: Owner): Tool {
  return TOOL_BY_MANAGER.get(owner.manager) ?? (appliedClientSide(owner) ? 'kubectl-client' : 'ssa');
}

function mayDeploy(owner: Owner, { deployer = 'auto', fieldManager, flux }: PlanOptions): boolean {
  if (fieldManager !== undefined) return owner.manager === fieldManager;
  const tool = toolOf(owner);
  if (tool === 'flux' && flux?.controller && owner.manager !== `${flux.controller}-controller`) return false;
  if (deployer !== 'auto') return tool === deployer;
  // kubectl keeps the annotation of an earlier client-side apply under a manager of its own.
  if (owner.manager === 'kubectl-last-applied') return false;
  return owner.operation === 'Apply' || !['ssa', 'kubectl', 'fieldgate'].includes(tool);
}

/** A manager with entries of both operations applies server-side, unless it has gone back to client-side apply. */
function supersedes(entry: Owner, other: Owner): boolean {
  if (entry.manager !== other.manager || entry.operation === other.operation) return false;
  return entry.operation === 'Apply' ? !appliedClientSide(other) : appliedClientSide(entry);
}
