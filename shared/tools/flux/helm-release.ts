import { type ObjectRef, refOf } from '../../apiserver/meta/object-ref.ts';
import type { PlanOptions } from '../../release/options.ts';
import { equal, getIn, type Json, type JsonObject, objectIn, objectsIn, stringIn } from '../../value/json.ts';
import { sha256 } from '../../value/text/sha256.ts';
import type { ControllerFlags } from './controller-flags.ts';
import { appliesOverCrds, hasHelm3Defaults, hasHelm4 } from './helm-versions.ts';
import { identityOf, ignoreRulesIn } from './spec.ts';

/** Which Helm release a HelmRelease stands for. */
export interface ReleaseTarget {
  readonly name: string;
  readonly namespace: string;
  readonly storageNamespace: string;
}

/** What a HelmRelease's status says of its last revision. */
export interface LastRevision extends Partial<ReleaseTarget> {
  readonly number?: number;
  readonly status?: string;
  readonly chartName?: string;
  readonly chartVersion?: string;
  readonly ociDigest?: string;
}

const LONGEST_NAME = 53;
const CRDS_POLICIES = ['Skip', 'Create', 'CreateReplace'] as const;
type CrdsPolicy = (typeof CRDS_POLICIES)[number];

export function targetOf(object: JsonObject): ReleaseTarget {
  const { namespace, name } = refOf(object);
  const [releaseName, target, storage] = ['releaseName', 'targetNamespace', 'storageNamespace'].map((key) =>
    stringIn(object, 'spec', key),
  );
  const full = releaseName || (target ? `${target}-${name}` : name);
  return {
    name: full.length > LONGEST_NAME ? `${full.slice(0, 40)}-${sha256(full).slice(0, 12)}` : full,
    namespace: target || namespace,
    storageNamespace: storage || namespace,
  };
}

export function isSameRelease(one: JsonObject, other: JsonObject): boolean {
  const placeOf = (object: JsonObject): Json => {
    const { name, storageNamespace } = targetOf(object);
    return [name, storageNamespace, getIn(object, 'spec', 'kubeConfig') ?? null];
  };
  return equal(placeOf(one), placeOf(other));
}

export function lastRevisionOf(object: JsonObject): LastRevision | undefined {
  const [last] = objectsIn(object, 'status', 'history').toSorted((a, b) => Number(b.version) - Number(a.version));
  if (!last) return undefined;
  const texts = ['name', 'namespace', 'status', 'chartName', 'chartVersion', 'ociDigest'].map((key) => [
    key,
    stringIn(last, key),
  ]);
  return {
    ...(Object.fromEntries(texts) as LastRevision),
    storageNamespace: stringIn(object, 'status', 'storageNamespace'),
    number: typeof last.version === 'number' ? last.version : undefined,
  };
}

/** Whether its last installation or upgrade has failed, also if that was rolled back since. */
function hasFailed(object: JsonObject): boolean {
  const isFalse = (condition: string): boolean =>
    objectsIn(object, 'status', 'conditions').some(({ type, status }) => type === condition && status === 'False');
  const last = lastRevisionOf(object);
  const isCounted = ['installFailures', 'upgradeFailures'].some((key) => Number(getIn(object, 'status', key)) > 0);
  return last?.status === 'failed' || (isFalse('Ready') && (!last || isCounted || isFalse('Released')));
}

/** What else deploys it when it changes: a request for a forced upgrade and, after a failure, the whole spec. */
export function retriesOf(object: JsonObject): Json {
  const [requested, forced, reset] = ['requestedAt', 'forceAt', 'resetAt'].map(
    (key) => stringIn(object, 'metadata', 'annotations', `reconcile.fluxcd.io/${key}`) ?? null,
  );
  const pending = (value: Json | undefined, handled: string): Json =>
    value === requested && value !== getIn(object, 'status', handled) ? (value ?? null) : null;
  const afterFailure = hasFailed(object) ? [object.spec ?? null, pending(reset, 'lastHandledResetAt')] : null;
  return [pending(forced, 'lastHandledForceAt'), afterFailure];
}

/** Whether helm-controller uninstalls the last release before it deploys this one. */
export function reinstalls(object: JsonObject, chartName: string | undefined): boolean {
  const last = lastRevisionOf(object);
  if (!last?.storageNamespace) return false;
  const target = targetOf(object);
  const isMoved = (['name', 'namespace', 'storageNamespace'] as const).some((key) => last[key] !== target[key]);
  const isInPlace = (stringIn(object, 'spec', 'upgrade', 'chartNameChangeStrategy') ?? 'Reinstall') !== 'Reinstall';
  return (
    isMoved || (!isInPlace && chartName !== undefined && last.chartName !== undefined && chartName !== last.chartName)
  );
}

/** Flux's manual gives Skip as an upgrade's default, but the controller has Create. */
export function crdsPoliciesOf(spec: JsonObject): { install: CrdsPolicy; upgrade: CrdsPolicy } {
  const named = (action: string): CrdsPolicy | undefined =>
    CRDS_POLICIES.find((each) => each === getIn(spec, action, 'crds'));
  return { install: named('install') ?? 'Create', upgrade: named('upgrade') ?? 'Create' };
}

/** How the next installation or upgrade writes its objects. */
export function optionsOf(object: JsonObject, reinstalling: boolean, flags: ControllerFlags): PlanOptions {
  const { overrideManagers, defaultAccount } = flags;
  const ref: ObjectRef = refOf(object);
  const spec = objectIn(object, 'spec') ?? {};
  const target = targetOf(object);
  const isUpgrade = lastRevisionOf(object) !== undefined && !reinstalling;
  const action = objectIn(spec, isUpgrade ? 'upgrade' : 'install') ?? {};
  const isClientSide = isUpgrade ? !hasHelm4(flags) : hasHelm3Defaults(flags);
  const { serverSideApply: mode = isClientSide ? false : 'auto' } = action;
  return {
    deployer: 'flux',
    release: ref.name,
    namespace: target.namespace,
    prune: true,
    identity: identityOf(object, defaultAccount),
    serverSide: mode === 'auto' ? undefined : mode === true || mode === 'enabled',
    takeOwnership: action.disableTakeOwnership !== true,
    createNamespace: Boolean(spec.targetNamespace) && getIn(spec, 'install', 'createNamespace') === true,
    flux: {
      reinstalls: reinstalling,
      replaces: isUpgrade && action.force === true,
      appliesOverCrds: appliesOverCrds(flags),
      overrideManagers,
      controller: 'helm',
      namespace: ref.namespace,
      releaseName: target.name,
      ignore: ignoreRulesIn(objectsIn(spec, 'driftDetection', 'ignore')),
    },
  };
}

/** A version with its build metadata replaced. */
export function withMetadata(version: string, parts: readonly (string | undefined)[]): string {
  const metadata = parts.filter(Boolean).join('.');
  return metadata ? `${version.replace(/^v|\+.*/g, '')}+${metadata}` : version;
}

/** Whether helm-controller takes a chart under this tag. One that reads as a version, as `1.1` does, must be the chart's. */
export function fitsTag(chartVersion: string, tag: string): boolean {
  const read = (text: string): string | undefined => {
    const found = /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(-[\da-z.-]+)?(?:[+_][\da-z.-]+)?$/i.exec(text);
    return found
      ? `${found
          .slice(1, 4)
          .map((part) => BigInt(part ?? 0))
          .join()}${found[4] ?? ''}`
      : undefined;
  };
  return read(tag) === undefined || read(tag) === read(chartVersion);
}
