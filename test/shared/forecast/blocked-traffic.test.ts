import { expect, test } from 'vitest';
import { core, deployment, World } from '../../support/world.ts';

const web = deployment({ container: { ports: [{ name: 'https', containerPort: 8443 }] } });
const service = (type = 'LoadBalancer') =>
  core('Service', 'web', { spec: { type, selector: { app: 'web' }, ports: [{ port: 443, targetPort: 'https' }] } });
const networking = (kind: string, name: string, spec: any) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind,
  metadata: { name },
  spec,
});
const policy = (ingress: any[], name = 'fence', spec = {}) =>
  networking('NetworkPolicy', name, { podSelector: {}, ingress, ...spec });
const ingress = networking('Ingress', 'door', { defaultBackend: { service: { name: 'web', port: { number: 443 } } } });
const NEIGHBOURS = { from: [{ podSelector: {} }] };
const NAMESPACES = { from: [{ namespaceSelector: {} }] };
const DIRECT = [web, service()];
const ROUTED = [web, service('ClusterIP'), ingress];

async function warnedOf(live: any[], head: any[], base: any[] = []) {
  const world = [...live, ...base].reduce((each, object) => each.apply(object), new World()) as World;
  const entries = await world.checkAll(head, base, { prune: true });
  return entries.flatMap(({ kind, warnings }) =>
    warnings.filter(({ code }) => code === 'traffic-blocked').map(({ message }) => `${kind}: ${message}`),
  );
}

test.each([
  ['admits nothing', DIRECT, []],
  ['admits only Pods', DIRECT, [NEIGHBOURS, NAMESPACES]],
  ["opens the Service's port and not the Pod's", DIRECT, [{ ports: [{ port: 443 }] }]],
  ['opens another protocol', DIRECT, [{ ports: [{ port: 8443, protocol: 'UDP' }] }]],
  ['keeps an ingress controller out', ROUTED, [NEIGHBOURS]],
])('a new policy that %s is warned of', async (_, live, rules) => {
  expect(await warnedOf(live, [policy(rules)])).toEqual([
    expect.stringMatching(/^NetworkPolicy: Service default\/web is exposed/),
  ]);
});

test.each([
  ['admits an address', DIRECT, policy([{ from: [{ ipBlock: { cidr: '10.0.0.0/8' } }] }])],
  ['opens the port by name', DIRECT, policy([{ ports: [{ port: 'https' }] }])],
  ['opens a range', DIRECT, policy([{ ports: [{ port: 8000, endPort: 9000 }] }])],
  ['admits other namespaces to what an Ingress leads to', ROUTED, policy([NAMESPACES])],
  ['is for egress alone', DIRECT, policy([], 'fence', { policyTypes: ['Egress'] })],
  ['selects other Pods', DIRECT, policy([], 'fence', { podSelector: { matchLabels: { app: 'db' } } })],
  ['stands beside one that admits all', [...DIRECT, policy([{}], 'open')], policy([])],
  ['fences what was cut off before', [...DIRECT, policy([], 'old')], policy([])],
  ['fences a Service that is not exposed', [web, service('ClusterIP')], policy([])],
])('a new policy that %s is not', async (_, live, added) => {
  expect(await warnedOf(live, [added])).toEqual([]);
});

test('the warning stands on whatever causes it', async () => {
  const kindsOf = async (...change: [any[], any[], any[]]) =>
    (await warnedOf(...change)).map((text) => text.split(':')[0]);
  expect(await kindsOf([...DIRECT, policy([])], [], [policy([{}], 'open')])).toEqual(['NetworkPolicy']);
  expect(await kindsOf([web, policy([])], [service()], [service('ClusterIP')])).toEqual(['Service']);
});
