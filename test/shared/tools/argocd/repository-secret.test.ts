import { expect, it } from 'vitest';
import { digestSecret } from '../../../../shared/release/secret/digest.ts';
import { registeredRepository, withArgoCdFacts } from '../../../../shared/tools/argocd/repository-secret.ts';

it.each([
  [{ url: 'https://ada:hunter2@charts.example/stable?token=hunter2' }, 'https://charts.example/stable'],
  [{ url: 'git@git.example:shop/deploy.git' }, 'ssh://git.example/shop/deploy.git'],
  [{ url: 'registry.example:5000/charts', enableOCI: 'true' }, 'oci://registry.example:5000/charts'],
])('knows %j alike from the cluster and from a mirror, without a login', async (data, url) => {
  const secret = { metadata: { name: 'r' }, stringData: { ...data, name: 'team', password: 'hunter2' } };
  const mirrored = await digestSecret(withArgoCdFacts(secret), async () => '0'.repeat(64));
  expect([secret, mirrored].map(registeredRepository)).toEqual(Array(2).fill({ url, name: 'team' }));
  expect(JSON.stringify(mirrored)).not.toContain('hunter2');
});
