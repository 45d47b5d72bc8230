// Argo CD tries an automated sync once for each commit. So an Application that has drifted stays so until the next one.
import type { Rendering } from '../../release/release.ts';
import { getIn, type JsonObject, objectIn, objectsIn, stringIn } from '../../value/json.ts';
import { GO_PATH, matchesGlob } from '../../value/text/glob.ts';
import { annotationOf } from '../metadata.ts';
import { type Application, UNTRACKED } from './application.ts';
import { hookOf } from './order.ts';

export const GENERATE_PATHS = 'argocd.argoproj.io/manifest-generate-paths';

export function isPaused(application: JsonObject): boolean {
  return /^(?:1|t|true)$/i.test(annotationOf(application, 'argocd.argoproj.io/skip-reconcile') ?? '');
}

/** Whether a new commit starts a sync that would not happen without one, even if it renders the same. */
export function awaitsCommit({ object, isAutomated }: Application): boolean {
  // A hydrator makes no commit where its output stays the same.
  if (!isAutomated || isPaused(object) || object.operation || getIn(object, 'spec', 'sourceHydrator')) return false;
  if (getIn(object, 'status', 'sync', 'status') !== 'OutOfSync') return false;

  const { prune, selfHeal, allowEmpty } = objectIn(object, 'spec', 'syncPolicy', 'automated') ?? {};
  const last = objectIn(object, 'status', 'operationState');
  // Self-healing needs no commit, but rests after a failure. After one that left no result, only a person starts a sync.
  if ((selfHeal === true && (!last || last.phase === 'Succeeded')) || (last && !last.syncResult)) return false;

  const resources = objectsIn(object, 'status', 'resources');
  const kept = resources.filter(({ requiresPruning }) => requiresPruning !== true);
  if (resources.length === 0) return true;
  return prune === true ? kept.length > 0 || allowEmpty === true : kept.some(({ status }) => status !== 'Synced');
}

/** Whether Argo CD refuses an automated sync to this rendering, because it would prune every object. Hooks do not count. */
export function wouldEmpty({ object, isAutomated }: Application, { manifests, definitions = [] }: Rendering): boolean {
  const { prune, allowEmpty } = objectIn(object, 'spec', 'syncPolicy', 'automated') ?? {};
  if (!isAutomated || prune !== true || allowEmpty === true) return false;
  return [...manifests, ...definitions].every((each) => hookOf(each.object) || annotationOf(each.object, UNTRACKED));
}

/** Tells whether Argo CD counts a commit that changes a file, named from the repository's top, as new for these sources. */
export function watchedBy({ object }: Application, sources: readonly JsonObject[]): (file: string) => boolean {
  const written = (annotationOf(object, GENERATE_PATHS) ?? '').split(';').flatMap((path) => path.trim() || []);
  const paths = sources.flatMap((source) =>
    written.map((path) => cleaned(path.startsWith('/') ? path : `${stringIn(source, 'path') ?? ''}/${path}`)),
  );
  return (file) =>
    paths.length === 0 ||
    paths.some((path) => path === '' || `${file}/`.startsWith(`${path}/`) || matchesGlob(path, file, GO_PATH));
}

function cleaned(path: string): string {
  const steps: string[] = [];
  for (const step of path.split('/')) {
    if (step === '..') steps.pop();
    else if (step !== '' && step !== '.') steps.push(step);
  }
  return steps.join('/');
}
