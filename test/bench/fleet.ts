import { stringify } from 'yaml';

/** A Deployment with what most have: labels, a port, variables, resources, a probe and a volume. About 1 KB of YAML. */
export function deployment(index: number, tag: string) {
  const name = `storefront-${index}`;
  const container = {
    name: 'server',
    image: `registry.example/retail/${name}:${tag}`,
    ports: [{ name: 'web', containerPort: 3000 }],
    env: [
      { name: 'REGION', value: 'north' },
      { name: 'PARTITION', value: String(index % 8) },
      { name: 'NODE', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } },
    ],
    resources: { requests: { cpu: '250m', memory: '64Mi' }, limits: { memory: '512Mi' } },
    livenessProbe: { httpGet: { path: '/healthz', port: 'web' } },
    volumeMounts: [{ name: 'settings', mountPath: '/run/settings' }],
  };
  const volumes = [{ name: 'settings', configMap: { name } }];
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace: 'default', labels: { 'app.kubernetes.io/name': name, team: 'retail' } },
    spec: {
      replicas: 1 + (index % 4),
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { securityContext: { runAsUser: 1000 }, containers: [container], volumes },
      },
    },
  };
}

export const many = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));

export const fleet = (count: number, tag: string) => many(count, (index) => deployment(index, tag));

export function withItems(count: number, value: string) {
  const object = deployment(0, '1.0');
  object.spec.template.spec.containers[0].env = many(count, (index) => ({ name: `NAME_${index}`, value }));
  return object;
}

export function withKeys(count: number, value: string) {
  const data = Object.fromEntries(many(count, (index) => [`key-${index}`, value]));
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'wide', namespace: 'default' }, data };
}

export const asYaml = (objects: object[]) => objects.map((object) => `---\n${stringify(object)}`).join('');
