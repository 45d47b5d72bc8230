import { splitApiVersion } from '../../apiserver/meta/object-ref.ts';
import { isDocumentKind } from '../../apiserver/meta/document-kinds.ts';
import { getIn, isObject, type Json, type JsonObject, objectIn, stringIn } from '../../value/json.ts';

export type Classification =
  | { readonly is: 'manifest'; readonly object: JsonObject }
  | { readonly is: 'list'; readonly items: readonly Json[] }
  /** Fine in any file, but not for the cluster as it stands. */
  | { readonly is: 'skipped'; readonly reason: string }
  /** Other YAML, such as a workflow. kubectl would refuse it among manifests. */
  | { readonly is: 'foreign' }
  | { readonly is: 'broken'; readonly problem: string };

export const ENCRYPTED = 'encrypted with SOPS';

/** Tools whose own configuration files look like Kubernetes objects. */
const TOOL_GROUPS = new Set([
  'audit.k8s.io',
  'backstage.io',
  'builtin',
  'chainsaw.kyverno.io',
  'cli.kyverno.io',
  'ctlptl.dev',
  'eksctl.io',
  'k3d.io',
  'kind.x-k8s.io',
  'kpt.dev',
  'kubeadm.k8s.io',
  'kuttl.dev',
  'scaffolder.backstage.io',
  'skaffold',
  'viaduct.ai',
]);

/** Tells manifests from other YAML. Whatever looks like an attempt at a manifest is broken, never skipped. */
export function classify(value: Json): Classification {
  if (Array.isArray(value) && value.some((item) => stringIn(item, 'apiVersion') && stringIn(item, 'kind'))) {
    return broken('kubectl does not read a bare list of objects; separate them with "---" or use "kind: List"');
  }
  if (!isObject(value)) return { is: 'foreign' };
  if (isList(value)) return listOf(value);
  if (isEncrypted(value)) return { is: 'skipped', reason: ENCRYPTED };
  if (isToolConfiguration(value))
    return { is: 'skipped', reason: "a tool's configuration, not an object for a cluster" };
  if (!looksLikeManifest(value)) return { is: 'foreign' };
  const { apiVersion, kind } = value;
  if (!isName(kind)) return broken('the manifest has no "kind"');
  if (!isName(apiVersion) && !isDocumentKind(kind)) return broken('the manifest has no "apiVersion"');
  const { name, generateName, namespace } = objectIn(value, 'metadata') ?? {};
  if (name != null && typeof name !== 'string') return broken('"metadata.name" is not a string; quote it');
  if (namespace != null && typeof namespace !== 'string')
    return broken('"metadata.namespace" is not a string; quote it');
  if (!isName(name) && !isName(generateName)) return broken('the manifest has no "metadata.name"');
  return { is: 'manifest', object: value };
}

export function isEncrypted(value: Json): boolean {
  return getIn(value, 'sops', 'mac') !== undefined;
}

/** kubectl and Kustomize deploy a list's items whatever else it says, and kubectl does so whatever its kind is called. */
function isList({ apiVersion, kind, items }: JsonObject): boolean {
  if (Array.isArray(items) && items.some((item) => stringIn(item, 'apiVersion') && stringIn(item, 'kind'))) return true;
  if (!isName(kind) || !kind.endsWith('List')) return false;
  return items === undefined ? kind === 'List' && isName(apiVersion) : kind === 'List' || isName(apiVersion);
}

function listOf({ kind, items }: JsonObject): Classification {
  if (!isName(kind)) return broken('the list has no "kind"');
  return Array.isArray(items) || items === null ? { is: 'list', items: items ?? [] } : broken('"items" is not a list');
}

function broken(problem: string): Classification {
  return { is: 'broken', problem };
}

function isName(value: Json | undefined): value is string {
  return typeof value === 'string' && value !== '';
}

/** Two marks are needed, since Chart.yaml has an `apiVersion` and many a values file has a `kind`. */
function looksLikeManifest(object: JsonObject): boolean {
  if (object.apiVersion !== undefined && object.kind !== undefined) return true;
  const keys = new Set(Object.keys(object).map((key) => key.toLowerCase()));
  const hasBody = keys.has('spec') || keys.has('data') || keys.has('stringdata');
  const marks = [keys.has('apiversion'), keys.has('kind'), keys.has('metadata'), hasBody];
  if (marks.filter(Boolean).length < 2) return false;
  return keys.has('apiversion') || keys.has('kind') || getIn(object, 'metadata', 'name') !== undefined;
}

function isToolConfiguration(object: JsonObject): boolean {
  const apiVersion = stringIn(object, 'apiVersion');
  const { group } = splitApiVersion(apiVersion ?? '');
  return (
    TOOL_GROUPS.has(group || (apiVersion ?? '')) ||
    group.endsWith('.config.k8s.io') ||
    (apiVersion === 'v1' && object.kind === 'Config')
  );
}
