/** Operators' kinds, for tests of what a change breaks. */
export const custom = (group: string, kind: string, name: string, spec: any = {}, metadata: any = {}): any => ({
  apiVersion: `${group}/v1`,
  kind,
  metadata: { name, ...metadata },
  spec,
});

/** A CRD that lets any object of the example's kind through. */
export function definitionOf({ apiVersion, kind }: any, scope = 'Namespaced'): any {
  const [group, name] = apiVersion.split('/');
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved, a test' } },
    spec: { group, scope, names: { kind, plural }, versions: [{ name, served: true, storage: true, schema }] },
  };
}
