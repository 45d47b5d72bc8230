import { ManifestError } from '../../release/manifest/read-manifests.ts';
import { applyMergePatch } from '../../apiserver/patch/merge-patch.ts';
import { isObject, type JsonObject, objectIn, objectsIn, stringIn, stringsIn } from '../../value/json.ts';
import { stringifyJson } from '../../value/json-text.ts';
import type { Application } from './application.ts';
import { isZero } from './fields.ts';
import { globMatcher, TEXT } from '../../value/text/glob.ts';

const SOURCE_TYPES = ['kustomize', 'helm', 'directory', 'plugin'] as const;
export type SourceType = (typeof SOURCE_TYPES)[number];

/** Replaces `$ARGOCD_APP_NAME` and the like. */
export type Expand = (text: string) => string;

/** The files in a source's folder that override its settings, the later winning. */
export function overrideFiles({ instance }: Application): string[] {
  return ['.argocd-source.yaml', `.argocd-source-${instance}.yaml`];
}

/** As Argo CD writes a source back. So an empty block does not settle the type, and git and the cluster spell it alike. */
export function withoutZeros(source: JsonObject): JsonObject {
  const members = Object.entries(source).flatMap(([key, member]) => {
    const value =
      isObject(member) && key !== 'valuesObject' && !key.startsWith('common') ? withoutZeros(member) : member;
    return isZero(value) && !(key === 'plugin' && value) ? [] : [[key, value] as const];
  });
  return Object.fromEntries(members);
}

export function withOverride(source: JsonObject, override: JsonObject): JsonObject {
  const { repoURL: _, path: __, chart: ___, targetRevision: ____, ...allowed } = override;
  return objectIn(applyMergePatch(source, allowed)) ?? source;
}

export function explicitType(source: JsonObject): SourceType | undefined {
  const types = SOURCE_TYPES.filter((type) => isObject(source[type]));
  if (types.length > 1) throw new ManifestError(`a source may have one type, and this one has ${types.join(' and ')}`);
  return types[0];
}

export type Variables = Readonly<Record<string, string>>;

export function buildEnvironment(application: Application, source: JsonObject, revision: string): Variables {
  return {
    ARGOCD_APP_NAME: application.instance,
    ARGOCD_APP_NAMESPACE: application.namespace,
    ARGOCD_APP_PROJECT_NAME: application.project,
    ARGOCD_APP_REVISION: revision,
    ARGOCD_APP_REVISION_SHORT: revision.slice(0, 7),
    ARGOCD_APP_REVISION_SHORT_8: revision.slice(0, 8),
    ARGOCD_APP_SOURCE_REPO_URL: stringIn(source, 'repoURL') ?? '',
    ARGOCD_APP_SOURCE_PATH: stringIn(source, 'path') ?? '',
    ARGOCD_APP_SOURCE_TARGET_REVISION: stringIn(source, 'targetRevision') ?? '',
  };
}

/** As in a shell, a name that is not set is empty. `$$` is a dollar sign. */
export function expanderOf(environment: Variables): Expand {
  const variables = new Map([['$', '$'], ...Object.entries(environment)]);
  return (text) =>
    text.replace(
      /\$(?:\{([^}]*)\}|([*#$@!?\d-]|\w+)|\{)/g,
      (_, braced?: string, bare?: string) => variables.get(braced ?? bare ?? '') ?? '',
    );
}

/** Tells the files, by their paths in the source's folder, that a directory source reads. */
export function directoryFilter(source: JsonObject): (path: string) => boolean {
  const directory = objectIn(source, 'directory') ?? {};
  const [include, exclude] = ['include', 'exclude'].map((key) => {
    const pattern = stringIn(directory, key);
    return pattern ? globMatcher(pattern, TEXT) : undefined;
  });
  return (path) =>
    /\.(?:ya?ml|json|jsonnet)$/.test(path) &&
    (directory.recurse === true || !path.includes('/')) &&
    !exclude?.(path) &&
    (include?.(path) ?? true);
}

/** What Argo CD passes to `helm template`. Paths are as they are written. */
export interface HelmSource {
  readonly releaseName: string;
  readonly namespace: string;
  readonly valueFiles: readonly string[];
  /** YAML that comes after the files. */
  readonly values?: string;
  /** Each is `name=value`, as the flag takes it. */
  readonly set: readonly string[];
  readonly setString: readonly string[];
  readonly setFile: readonly { readonly name: string; readonly path: string }[];
}

export function helmSource(application: Application, source: JsonObject, expand: Expand): HelmSource {
  const helm = objectIn(source, 'helm') ?? {};
  const parameters = (asString: boolean): string[] => {
    const chosen = objectsIn(helm, 'parameters').filter(({ forceString }) => (forceString === true) === asString);
    const byName = new Map(chosen.map((each) => [stringIn(each, 'name') ?? '', stringIn(each, 'value') ?? '']));
    return [...byName].map(([name, value]) => `${name}=${keepingCommas(expand(value))}`);
  };
  return {
    releaseName: stringIn(helm, 'releaseName') || application.name,
    namespace: stringIn(helm, 'namespace') || application.namespace,
    valueFiles: stringsIn(helm, 'valueFiles'),
    values: isObject(helm.valuesObject) ? stringifyJson(helm.valuesObject) : stringIn(helm, 'values'),
    set: parameters(false),
    setString: parameters(true),
    setFile: objectsIn(helm, 'fileParameters').map((each) => ({
      name: stringIn(each, 'name') ?? '',
      path: stringIn(each, 'path') ?? '',
    })),
  };
}

/** A value in braces is Helm's spelling of a list. */
function keepingCommas(value: string): string {
  return value.startsWith('{') && value.endsWith('}') ? value : value.replace(/(?<!\\),/g, '\\,');
}
