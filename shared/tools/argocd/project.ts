import { repositoryKey } from '../../release/origin.ts';
import { type ObjectRef, refOf } from '../../apiserver/meta/object-ref.ts';
import type { ArgoCdProject } from '../../release/options.ts';
import { type JsonObject, objectsIn, stringIn, stringsIn } from '../../value/json.ts';
import type { Application } from './application.ts';
import { ADDRESS, matchesGlob } from '../../value/text/glob.ts';

/** Why an AppProject does not let its Applications write this object. */
export function objectRefusal(project: ArgoCdProject, ref: ObjectRef): string | undefined {
  const { name, spec } = project;
  const [allowList, denyList] = ref.namespace
    ? (['namespaceResourceWhitelist', 'namespaceResourceBlacklist'] as const)
    : (['clusterResourceWhitelist', 'clusterResourceBlacklist'] as const);
  const lists = (key: string): boolean =>
    objectsIn(spec, key).some((entry) =>
      (['group', 'kind', 'name'] as const).every((part) =>
        matchesGlob(stringIn(entry, part) || (part === 'name' ? '*' : ''), ref[part]),
      ),
    );
  const isAllowed = (ref.namespace !== '' && spec[allowList] == null) || lists(allowList);
  if (!isAllowed) return `the AppProject ${name} does not list the kind ${ref.kind} in its ${allowList}`;
  if (lists(denyList)) return `the AppProject ${name} lists it in its ${denyList}`;
  return ref.namespace ? namespaceRefusal(project, ref.namespace) : undefined;
}

/** A half of the cluster's address that is not known is taken to fit. */
export function namespaceRefusal({ name, spec, cluster }: ArgoCdProject, namespace: string): string | undefined {
  const entries = objectsIn(spec, 'destinations').map((entry) => {
    const judge = (key: string, value: string | undefined): Verdict => {
      const pattern = stringIn(entry, key) ?? '';
      return value === undefined ? { fits: pattern !== '', denies: false } : verdictOf(pattern, value);
    };
    return {
      byName: judge('name', cluster.name),
      byServer: judge('server', cluster.server),
      place: judge('namespace', namespace),
    };
  });
  const allowing = entries.filter(({ byName, byServer, place }) => place.fits && (byName.fits || byServer.fits));
  const isDenied = entries
    .filter((entry) => !allowing.includes(entry))
    .some(
      ({ byName, byServer, place }) =>
        byName.denies || (byServer.denies && place.fits) || (place.denies && byServer.fits),
    );
  if (allowing.length > 0 && !isDenied) return undefined;
  const where = cluster.name ?? cluster.server;
  return `the destinations of the AppProject ${name} do not allow the namespace "${namespace}" in ${where}`;
}

/** Addresses are compared in any spelling, which is more lenient than Argo CD. */
export function sourceRefusal({ name, spec }: ArgoCdProject, url: string): string | undefined {
  const verdicts = stringsIn(spec, 'sourceRepos').map((written) => {
    const pattern = written.replace(/^!/, '');
    const fits =
      pattern === '*' ||
      matchesGlob(pattern.toLowerCase(), url.toLowerCase(), ADDRESS) ||
      matchesGlob(repositoryKey(pattern), repositoryKey(url), ADDRESS);
    return pattern === written ? { fits, denies: false } : { fits: !fits, denies: fits };
  });
  if (verdicts.some(({ fits }) => fits) && !verdicts.some(({ denies }) => denies)) return undefined;
  return `the sourceRepos of the AppProject ${name} do not allow ${url.replace(/\/\/[^/]*@/, '//')}`;
}

/**
 * The service account that a sync impersonates: that of the first entry which fits the destination. `unknown` if that depends on a
 * server's address which is not known.
 */
export function accountOf(
  { spec, cluster: { server } }: ArgoCdProject,
  { object, namespace }: Application,
): { user: string } | 'none' | 'unknown' {
  const entry = objectsIn(spec, 'destinationServiceAccounts').find(
    (each) =>
      matchesGlob(stringIn(each, 'namespace') ?? '', namespace) &&
      (server === undefined || matchesGlob(stringIn(each, 'server') ?? '', server)),
  );
  if (entry && server === undefined && entry.server !== '*') return 'unknown';
  const name = stringIn(entry, 'defaultServiceAccount');
  if (!name) return 'none';
  return {
    user: `system:serviceaccount:${name.includes(':') ? '' : `${namespace || refOf(object).namespace}:`}${name}`,
  };
}

export function hasSyncWindow(
  { spec, cluster }: ArgoCdProject,
  { name, namespace }: Pick<Application, 'name' | 'namespace'>,
): boolean {
  const subjects = [
    ['applications', [name]],
    ['namespaces', [namespace]],
    ['clusters', [cluster.name, cluster.server]],
  ] as const;
  const applies = (window: JsonObject): boolean => {
    const answers = subjects
      .filter(([key]) => stringsIn(window, key).length > 0)
      .map(([key, texts]) =>
        stringsIn(window, key).some((pattern) => texts.some((text) => matchesGlob(pattern, text ?? ''))),
      );
    return answers.includes(true) && !(window.andOperator === true && answers.includes(false));
  };
  return objectsIn(spec, 'syncWindows').some(applies);
}

interface Verdict {
  readonly fits: boolean;
  readonly denies: boolean;
}

/** `!pattern` fits all else, and denies what it names. */
function verdictOf(pattern: string, value: string): Verdict {
  if (!pattern.startsWith('!')) return { fits: matchesGlob(pattern, value), denies: false };
  const denies = matchesGlob(pattern.slice(1), value);
  return { fits: !denies, denies };
}
