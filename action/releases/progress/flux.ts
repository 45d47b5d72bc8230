import { describeRef } from '../../../shared/apiserver/meta/object-ref.ts';
import { relationOf } from '../../../shared/release/origin.ts';
import { KUSTOMIZE_GROUP } from '../../../shared/tools/flux/references.ts';
import { parentOf, sourceRefOf } from '../../../shared/tools/flux/spec.ts';
import { getIn, type JsonObject, objectIn, objectsIn, stringIn } from '../../../shared/value/json.ts';
import { type Progress, type ProgressContext, type ProgressReader, shortId } from './progress.ts';

/** Reasons for which `Ready` is false while nothing has gone wrong with the object itself. */
const WAITS = ['DependencyNotReady', 'Progressing', 'SourceNotReady'];
const OF_HEALTH = ['HealthCheckFailed', 'TestFailed'];

/** For a Kustomization and a HelmRelease. Only the first names commits. */
export const fluxProgress: ProgressReader = async (object, context, parent) => {
  const own = settingsProgress(object);
  if (object.kind === 'Kustomization' && (await namesCommits(object, context)))
    return commitProgress(object, own, context);
  const id = parentOf(object);
  const above = id && (await parent({ group: KUSTOMIZE_GROUP, kind: id.kind, namespace: id.namespace, name: id.name }));
  const indirect = { revision: above?.revision, isIndirect: true };
  if (!id || !above || above.state === 'deployed' || above.state === 'unhealthy') return { ...own, ...indirect };
  // A parent that waits for its health shows the failure only at its timeout.
  if (own.state === 'failed' || own.state === 'unhealthy') return { ...own, ...indirect };
  return { ...indirect, state: 'pending', message: `${describeRef(id)} has not deployed the change: ${above.message}` };
};

/** What became of the object's present spec. */
function settingsProgress(object: JsonObject): Progress {
  const conditions = objectsIn(object, 'status', 'conditions');
  const ready = conditions.find(({ type }) => type === 'Ready');
  const observed = ready?.observedGeneration ?? getIn(object, 'status', 'observedGeneration');
  const [reason = '', message, since] = ['reason', 'message', 'lastTransitionTime'].map((key) => stringIn(ready, key));
  const isCurrent = ready !== undefined && observed === getIn(object, 'metadata', 'generation');
  if (isCurrent && ready.status === 'True') return { state: 'deployed' };
  if (getIn(object, 'spec', 'suspend') === true) return { state: 'pending', message: 'it is suspended' };
  if (!isCurrent) return { state: 'pending', message: 'Flux has not seen its present settings yet' };
  // Once a Kustomization has had an artifact, this reason also tells of a path that the artifact lacks.
  const lacksArtifact =
    reason === 'ArtifactFailed' &&
    (object.kind !== 'Kustomization' || !getIn(object, 'status', 'lastAttemptedRevision'));
  if (ready.status !== 'False' || WAITS.includes(reason) || lacksArtifact)
    return { state: 'pending', message: message || reason };
  // After a rollback, `Ready` tells of that, and only `Released` of what went wrong.
  const cause = conditions.find(({ type, status }) => type === 'Released' && status === 'False');
  const said = [...new Set([stringIn(cause, 'message'), message || reason])].filter(Boolean).join('\n');
  return { state: OF_HEALTH.includes(reason) ? 'unhealthy' : 'failed', message: said, since };
}

async function commitProgress(object: JsonObject, own: Progress, context: ProgressContext): Promise<Progress> {
  const said = (key: string): string | undefined => stringIn(object, 'status', key);
  const revision = commitIn(said('lastAppliedOriginRevision')) ?? commitIn(said('lastAppliedRevision'));
  const tried =
    commitIn(said('lastAttemptedRevision')) ?? (await originOf(said('lastAttemptedRevision'), object, context));
  const hasFailed = own.state === 'failed' || own.state === 'unhealthy';
  if (await context.commit.isIn(revision)) {
    // A failure or a run that follows a success is not this commit's, unless the spec has changed since.
    const isCurrent = getIn(object, 'status', 'observedGeneration') === getIn(object, 'metadata', 'generation');
    if (isCurrent || own.state === 'deployed') return { state: 'deployed', revision };
    return hasFailed ? { state: own.state, message: own.message, revision: tried } : { ...own, revision };
  }
  const isTried = await context.commit.isIn(tried);
  if (hasFailed && isTried) return { state: own.state, message: own.message, revision: tried };
  const at = revision ? `, and is at ${shortId(revision)}` : '';
  const isSuspended = getIn(object, 'spec', 'suspend') === true;
  const waits = isSuspended ? 'it is suspended' : own.state === 'pending' && own.message;
  return { state: 'pending', revision, message: waits || `Flux has not applied the change yet${at}` };
}

/** Whether its source brings the commits of the change's branch, and says which. */
async function namesCommits(object: JsonObject, { origin, get }: ProgressContext): Promise<boolean> {
  const found = await get(sourceRefOf(object));
  // A source that is out of sight may be this very branch.
  if (found.state !== 'present') return commitIn(stringIn(object, 'status', 'lastAppliedRevision')) !== undefined;
  const ref = objectIn(found.object, 'spec', 'ref');
  const [commit, name, range, tag, branch] = ['commit', 'name', 'semver', 'tag', 'branch'].map((key) =>
    stringIn(ref, key),
  );
  const isGit = found.object.kind === 'GitRepository';
  const url = isGit ? stringIn(found.object, 'spec', 'url') : builtFrom(found.object, 'source');
  const built = builtFrom(found.object, 'revision')?.replace(/(?:@sha1:|\/)[\da-f]{40}$/, '');
  const revision = isGit ? commit || name || range || (tag ? `refs/tags/${tag}` : branch || 'master') : built;
  const relation = relationOf(origin, { url: url ?? '', revision, isRange: range !== undefined });
  return (relation ?? 'pin') !== 'pin' && (isGit || commitIn(builtFrom(found.object, 'revision')) !== undefined);
}

/** The commit from which an artifact was built, if the source still holds that artifact. */
async function originOf(
  artifact: string | undefined,
  object: JsonObject,
  { get }: ProgressContext,
): Promise<string | undefined> {
  const found = await get(sourceRefOf(object));
  if (found.state !== 'present' || stringIn(found.object, 'status', 'artifact', 'revision') !== artifact)
    return undefined;
  return commitIn(builtFrom(found.object, 'revision'));
}

function builtFrom(source: JsonObject, key: 'source' | 'revision'): string | undefined {
  return stringIn(source, 'status', 'artifact', 'metadata', `org.opencontainers.image.${key}`);
}

export function commitIn(revision = ''): string | undefined {
  return /(?:^|sha1:|\/)([\da-f]{40})$/.exec(revision)?.[1];
}
