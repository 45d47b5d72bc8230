import { expect, it } from 'vitest';
import { digestSecret } from '../../../../shared/release/secret/digest.ts';
import { registeredCluster, withClusterFacts } from '../../../../shared/tools/argocd/cluster-secret.ts';

const secretOf = (stringData: object, annotations = {}): any => ({ metadata: { name: 'c', annotations }, stringData });
const mirrored = (secret: any) => digestSecret(withClusterFacts(secret), async () => '0'.repeat(64));

it.each([
  ['admin@europe', 'https://far.example:6443/k8s?x=1', 'admin@europe', 'https://far.example:6443/k8s?x=1'],
  ['europe', 'https://ada:p@ss/w\nord@far.example', 'europe', 'https://far.example'],
  ['https://token@far.example/', 'https://token@far.example', 'https://far.example/', 'https://far.example'],
  ['ada:password@far.example', 'ada:password@far.example', 'far.example', 'far.example'],
])('knows %j at %j alike from the cluster and from a mirror, without a login', async (name, server, ...expected) => {
  const secret = secretOf({ name, server, project: 'shop', config: '{}' });
  const cluster = registeredCluster(secret);
  expect([cluster.name, cluster.server, cluster.project]).toEqual([...expected, 'shop']);
  expect(registeredCluster(await mirrored(secret))).toEqual(cluster);
});

it('keeps an annotation that repeats a fact, and none that repeats a credential', async () => {
  const [name, config] = ['europe-west-production', 'a-long-bearer-token'];
  const { annotations } = registeredCluster(await mirrored(secretOf({ name, config }, { name, both: name + config })));
  expect(annotations).toEqual({ name, both: expect.stringMatching(/^digest:/) });
});

it('takes a value that the change sets, or removes, over its fact', async () => {
  const live: any = await mirrored(secretOf({ name: 'europe', server: 'https://far.example', project: 'shop' }));
  const changed = { ...live, stringData: { name: live.stringData.name, server: 'https://near.example' } };
  expect(registeredCluster(changed)).toMatchObject({ name: 'europe', server: 'https://near.example', project: '' });
});
