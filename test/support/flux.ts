/** Flux's objects, for tests. */
import type { Files } from './origin.ts';

export const URL = 'https://git.example.test/team/fleet';

const API_VERSIONS: Record<string, string> = {
  Kustomization: 'kustomize.toolkit.fluxcd.io/v1',
  HelmRelease: 'helm.toolkit.fluxcd.io/v2',
  GitRepository: 'source.toolkit.fluxcd.io/v1',
  OCIRepository: 'source.toolkit.fluxcd.io/v1',
  Bucket: 'source.toolkit.fluxcd.io/v1',
  ResourceSet: 'fluxcd.controlplane.io/v1',
  ArtifactGenerator: 'source.extensions.fluxcd.io/v1beta1',
};

export const fluxObject = (kind: string, name: string, spec: any, metadata = {}): any => ({
  apiVersion: API_VERSIONS[kind],
  kind,
  metadata: { name, namespace: 'default', ...metadata },
  spec: kind === 'ArtifactGenerator' || kind === 'ResourceSet' ? spec : { interval: '1h', ...spec },
});
export const FLEET = { kind: 'GitRepository', name: 'fleet' };
export const gitRepository = (spec = {}, name = 'fleet') =>
  fluxObject('GitRepository', name, { url: URL, ref: { branch: 'main' }, ...spec });
export const kustomization = (name: string, spec = {}, metadata = {}) =>
  fluxObject(
    'Kustomization',
    name,
    { path: name, prune: true, sourceRef: FLEET, targetNamespace: 'default', ...spec },
    metadata,
  );

/** A CRD that accepts anything. */
export function looseDefinition(apiVersion: string, kind: string) {
  const [group, name] = apiVersion.split('/');
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name, served: true, storage: true, schema }],
    },
  };
}

/** Texts stay as they are, and objects become a YAML stream. */
export const filesOf = (files: Record<string, any>): Files =>
  Object.fromEntries(
    Object.entries(files).map(([path, content]) => [
      path,
      content === null || typeof content === 'string'
        ? content
        : [content]
            .flat()
            .map((object) => `${JSON.stringify(object)}\n`)
            .join('---\n'),
    ]),
  );
