import { refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import { relationOf } from '../../../shared/release/origin.ts';
import { APPLICATION } from '../../../shared/tools/argocd/application.ts';
import { isPaused } from '../../../shared/tools/argocd/auto-sync.ts';
import { annotationOf } from '../../../shared/tools/metadata.ts';
import {
  equal,
  getIn,
  isEmpty,
  isObject,
  type Json,
  type JsonObject,
  objectIn,
  objectsIn,
  stringIn,
  stringsIn,
} from '../../../shared/value/json.ts';
import { type Progress, type ProgressContext, type ProgressReader, shortId } from './progress.ts';

const RENDER_ERRORS = ['ComparisonError', 'InvalidSpecError'];

export const applicationProgress: ProgressReader = async (object, context, parent) => {
  const followed = followedSource(object, context);
  const own = await ownProgress(object, followed, context);
  if (followed >= 0) return own;
  const id = annotationOf(object, 'argocd.argoproj.io/tracking-id')?.split(':')[0] ?? '';
  const [name, namespace = stringIn(object, 'status', 'controllerNamespace')] = id.split('_').reverse();
  const above = name
    ? await parent({ ...APPLICATION, namespace: namespace ?? refOf(object).namespace, name })
    : undefined;
  return above?.state === 'pending' ? above : { ...own, revision: above?.revision, isIndirect: true };
};

/** The position of the source that gets the commit, or -1. */
function followedSource(object: JsonObject, { origin }: ProgressContext): number {
  const dry = objectIn(object, 'spec', 'sourceHydrator', 'drySource');
  return (dry ? [dry] : sourcesIn(object.spec)).findIndex((source) => {
    const [url = '', revision] = [stringIn(source, 'repoURL'), stringIn(source, 'targetRevision')];
    return (relationOf(origin, { url, revision }) ?? 'pin') !== 'pin';
  });
}

async function ownProgress(object: JsonObject, followed: number, { commit }: ProgressContext): Promise<Progress> {
  const [sync, operation] = [objectIn(object, 'status', 'sync'), objectIn(object, 'status', 'operationState')];
  const isHydrated = getIn(object, 'spec', 'sourceHydrator') !== undefined;
  const hydration = objectIn(object, 'status', 'sourceHydrator', 'lastSuccessfulOperation');
  const revisionIn = (record: Json | undefined): string | undefined => {
    const revision = stringsIn(record, 'revisions')[followed] ?? stringIn(record, 'revision');
    if (followed < 0) return undefined;
    return isHydrated && revision === hydration?.hydratedSHA ? stringIn(hydration, 'drySHA') : revision;
  };
  const wanted = withoutZeros(sourcesIn(object.spec));
  const hasCommit = async (record: Json | undefined, settings = record): Promise<boolean> =>
    record !== undefined &&
    (isHydrated || equal(withoutZeros(sourcesIn(settings)), wanted)) &&
    (followed < 0 || (await commit.isIn(revisionIn(record))) === true);

  // A commit that renders nothing new starts no sync, and leaves no entry in the history.
  const last = objectsIn(object, 'status', 'history').at(-1);
  const isSynced = sync?.status === 'Synced';
  const revision = revisionIn(isSynced ? sync : last);
  const pending = (message: string): Progress => ({ state: 'pending', revision, message });
  const phase = stringIn(operation, 'phase');
  const said = stringIn(operation, 'message') ?? '';
  const isRunning = phase === 'Running' || phase === 'Terminating';
  const result = operation?.syncResult;
  // A sync of some objects alone, as self-healing makes, takes back nothing that is deployed.
  const isHealing = objectsIn(operation, 'operation', 'sync', 'resources').length > 0 && (await hasCommit(last));
  if ((object.operation || isRunning) && !isHealing)
    return pending(`its sync is running${isRunning && said ? `: ${said}` : ''}`);

  const hasFailed = (phase === 'Failed' || phase === 'Error') && (await hasCommit(result));
  const failure: Progress = { state: 'failed', revision: revisionIn(result), message: said };
  // With no commit to go by, an earlier success may be of an earlier change.
  if (hasFailed && (followed < 0 || !(await hasCommit(last))))
    return followed < 0 ? { ...failure, since: stringIn(operation, 'finishedAt') } : failure;
  if (await hasCommit(last)) return withHealth(object, revision, stringIn(last, 'deployStartedAt'));
  if (isSynced && (await hasCommit(sync, sync.comparedTo))) return { state: 'deployed', revision };

  const hydrating = objectIn(object, 'status', 'sourceHydrator', 'currentOperation');
  if (hydrating?.phase === 'Failed' && (await commit.isIn(stringIn(hydrating, 'drySHA'))))
    return { state: 'failed', revision: stringIn(hydrating, 'drySHA'), message: stringIn(hydrating, 'message') };
  const error = objectsIn(object, 'status', 'conditions').find((each) =>
    RENDER_ERRORS.includes(stringIn(each, 'type') ?? ''),
  );
  if (error)
    return { state: 'failed', message: stringIn(error, 'message'), since: stringIn(error, 'lastTransitionTime') };
  if (isPaused(object)) return pending('its reconciliation is switched off');
  const automated = objectIn(object, 'spec', 'syncPolicy', 'automated');
  if (!automated || automated.enabled === false) return pending('a person must sync it');
  if (await hasCommit(sync, sync?.comparedTo)) return pending('Argo CD has seen the change, and has not synced it yet');
  return pending(`Argo CD has not seen the change yet${revision ? `, and is at ${shortId(revision)}` : ''}`);
}

/** Health that is older than the sync says nothing of it. */
function withHealth(object: JsonObject, revision: string | undefined, startedAt = ''): Progress {
  const health = objectIn(object, 'status', 'health');
  const isNew = Date.parse(stringIn(health, 'lastTransitionTime') ?? '') >= Date.parse(startedAt);
  if (health?.status !== 'Degraded' || !isNew) return { state: 'deployed', revision };
  return { state: 'unhealthy', revision, message: stringIn(health, 'message') || 'Argo CD finds it Degraded' };
}

function sourcesIn(holder: Json | undefined): JsonObject[] {
  const several = objectsIn(holder, 'sources');
  return several.length > 0 ? several : [objectIn(holder, 'source') ?? {}];
}

/** Argo CD copies a source into the status through Go's types, which drop empty values at any depth. */
function withoutZeros(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutZeros);
  if (!isObject(value)) return value;
  const isSet = (member: Json): boolean =>
    Boolean(member) && !(typeof member === 'object' && member && isEmpty(member));
  const entries = Object.entries(value).map(([key, member]): [string, Json] => [key, withoutZeros(member)]);
  return Object.fromEntries(entries.filter(([, member]) => isSet(member)));
}
