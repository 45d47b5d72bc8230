import type { JsonObject } from '../../shared/value/json.ts';

export const CONTAINER = '.spec.template.spec.containers[name="app"]';

/** A Deployment whose quantities, empty map and port are all stored otherwise than they are written. */
export function webApp({ name = 'web', namespace = 'default', image = 'nginx:1.25', spec = {} } = {}): JsonObject {
  const container = {
    name: 'app',
    image,
    args: ['--port', '80'],
    ports: [{ containerPort: 80 }],
    env: [{ name: 'MODE', value: 'live' }],
    resources: { requests: { cpu: 0.5, memory: '1024Mi' } },
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace },
    spec: {
      replicas: 2,
      minReadySeconds: 5,
      strategy: {},
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: { containers: [container] } },
      ...spec,
    },
  };
}

export const podPatch = (spec: JsonObject) => ({ spec: { template: { spec } } });
export const containerPatch = (fields: JsonObject) => podPatch({ containers: [{ name: 'app', ...fields }] });

export function configMap(name: string, data: JsonObject = { key: 'value' }, namespace = 'default'): JsonObject {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace }, data };
}

/** A CRD whose `rules` list has no list type, so that it is one field. */
export function policyDefinition(kind = 'Policy', plural = 'policies'): JsonObject {
  const spec = { type: 'object', properties: { rules: { type: 'array', items: { type: 'string' } } } };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.example.com` },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  };
}

export function policy(namespace = 'default', kind = 'Policy'): JsonObject {
  return { apiVersion: 'example.com/v1', kind, metadata: { name: 'main', namespace }, spec: { rules: ['a'] } };
}

export const stream = (...objects: JsonObject[]) =>
  objects.map((object) => `---\n${JSON.stringify(object)}\n`).join('');
