import { matchesPattern } from '../../apiserver/custom/pattern.ts';
import type { GroupKind } from '../../apiserver/meta/object-ref.ts';
import { CannotTell } from '../../apiserver/meta/status.ts';
import type { IgnoreDifference, TrackingMethod } from '../../release/options.ts';
import { isObject, type JsonObject, objectIn, stringIn, stringsIn } from '../../value/json.ts';
import { matchesGlob } from '../../value/text/glob.ts';
import { unlessThrown } from '../../value/unless-thrown.ts';
import { textEntriesIn, yamlOrNull } from './fields.ts';

/** The settings in `argocd-cm` that bear on what is rendered and synced. */
export interface Installation {
  /** Where Argo CD itself runs. */
  readonly namespace: string;
  /** Absent if `argocd-cm` cannot be read. */
  readonly data?: JsonObject;
}

export interface BuildOptions {
  readonly enablesHelm: boolean;
  readonly loadsAnyFile: boolean;
  readonly enablesPlugins: boolean;
  /** Flags that Fieldgate does not pass on. */
  readonly others: readonly string[];
}

const TRACKING_METHODS: readonly TrackingMethod[] = ['annotation', 'label', 'annotation+label'];
const IGNORED_DIFFERENCES = 'resource.customizations.ignoreDifferences.';

export function trackingMethodOf({ data }: Installation): TrackingMethod | undefined {
  return TRACKING_METHODS.find((method) => method === data?.['application.resourceTrackingMethod']);
}

/** Where they cannot be read, all is allowed, so that no build fails for want of a flag. */
export function buildOptionsOf({ data }: Installation, version: string | undefined): BuildOptions {
  if (!data) return { enablesHelm: true, loadsAnyFile: true, enablesPlugins: true, others: [] };
  return parseBuildOptions(stringIn(data, `kustomize.buildOptions${version ? `.${version}` : ''}`) ?? '');
}

export function parseBuildOptions(text: string): BuildOptions {
  const flags = text.match(/-[\w-]+(?:[= ]+[^\s-]\S*)?|\S+/g)?.map((flag) => flag.replace(/[= ]+/, '=')) ?? [];
  const [helm, anyFile] = [/^--enable-helm(?:=true)?$/, /^--load[-_]restrictor=(?:LoadRestrictionsNone|none)$/];
  return {
    enablesHelm: flags.some((flag) => helm.test(flag)),
    loadsAnyFile: flags.some((flag) => anyFile.test(flag)),
    enablesPlugins: flags.some((flag) => /^--enable[-_]alpha[-_]plugins(?:=true)?$/.test(flag)),
    others: flags.filter((flag) => !helm.test(flag) && !anyFile.test(flag)),
  };
}

/** No setting brings these back. */
export function isAlwaysExcluded({ group, kind }: GroupKind): boolean {
  return (
    ['events.k8s.io', 'metrics.k8s.io'].includes(group) ||
    ['/Event', 'coordination.k8s.io/Lease'].includes(`${group}/${kind}`)
  );
}

/** Tells the kinds that Argo CD neither applies nor prunes in one cluster. */
export function exclusionsOf({ data }: Installation, server: string | undefined): (kind: GroupKind) => boolean {
  const [excluded = [], included = []] = ['resource.exclusions', 'resource.inclusions'].map((key) => {
    const rules = yamlOrNull(stringIn(data, key) ?? '');
    const holdsHere = (rule: JsonObject): boolean => fitsAny(stringsIn(rule, 'clusters'), server ?? '');
    return Array.isArray(rules) ? rules.filter(isObject).filter(holdsHere) : [];
  });
  return ({ group, kind }) => {
    const fits = (rule: JsonObject): boolean =>
      fitsAny(stringsIn(rule, 'apiGroups'), group) && fitsAny(stringsIn(rule, 'kinds'), kind);
    return isAlwaysExcluded({ group, kind }) || excluded.some(fits) || (included.length > 0 && !included.some(fits));
  };
}

/** A key ends in `all`, `Kind` or `group_Kind`. */
export function ignoredDifferencesOf({ data }: Installation): IgnoreDifference[] {
  return textEntriesIn(data).flatMap(([key]) => {
    if (!key.startsWith(IGNORED_DIFFERENCES)) return [];
    const [kind = '', group = ''] = key.slice(IGNORED_DIFFERENCES.length).split('_').reverse();
    return ignoreDifferenceOf({
      ...objectIn(yamlOrNull(stringIn(data, key) ?? '')),
      ...(kind === 'all' ? { group: '*', kind: '*' } : { group, kind }),
    });
  });
}

export function ignoreDifferenceOf(rule: JsonObject): IgnoreDifference {
  return {
    group: stringIn(rule, 'group') ?? '',
    kind: stringIn(rule, 'kind') ?? '',
    namespace: stringIn(rule, 'namespace') || undefined,
    name: stringIn(rule, 'name') || undefined,
    jsonPointers: stringsIn(rule, 'jsonPointers'),
    jqPathExpressions: stringsIn(rule, 'jqPathExpressions'),
    managedFieldsManagers: stringsIn(rule, 'managedFieldsManagers'),
  };
}

/** Each entry is a glob, or a regular expression between slashes. */
export function listsNamespace(entries: readonly string[], namespace: string): boolean {
  return entries.some((entry) => {
    const [, pattern] = /^\/(.*)\/$/s.exec(entry) ?? [];
    if (pattern === undefined) return matchesGlob(entry, namespace);
    // Argo CD also takes lookarounds, which cannot be matched in bounded time. Such an entry is taken to fit.
    return unlessThrown(CannotTell, () => matchesPattern(pattern, namespace)) ?? true;
  });
}

function fitsAny(patterns: readonly string[], text: string): boolean {
  return patterns.length === 0 || patterns.some((pattern) => matchesGlob(pattern, text));
}
