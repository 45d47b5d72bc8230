import { expect, test } from 'vitest';
import { afterApply } from '../../../shared/release/declared-object.ts';
import { follows } from '../../../shared/release/origin.ts';

const origin = { url: 'https://github.com/Shop/Fleet', branch: 'main', defaultBranch: 'main' };

test.each([
  'https://github.com/shop/fleet.git',
  'https://token@github.com:443/shop/fleet/',
  'ssh://git@github.com/shop/fleet',
  'ssh://git@ssh.github.com:443/shop/fleet.git',
  'git@github.com:shop/fleet.git',
])('%s is the same repository', (url) => {
  expect(follows(origin, url, 'main')).toBe(true);
});

test.each(['https://github.com/shop/fleet-old', 'https://gitlab.com/shop/fleet', 'https://github.com/shop', ''])(
  '%j is another',
  (url) => {
    expect(follows(origin, url, 'main')).toBe(false);
  },
);

test('HEAD and no revision are the default branch', () => {
  const revisions = ['HEAD', '', 'refs/heads/main', 'staging', 'v1.0.0'];
  const followed = (branch: string) =>
    revisions.filter((revision) => follows({ ...origin, branch }, origin.url, revision));
  expect([followed('main'), followed('staging')]).toEqual([['HEAD', '', 'refs/heads/main'], ['staging']]);
});

test('a declared object keeps what neither manifest sets, and loses what the change drops', () => {
  const live = {
    spec: { path: 'a', suspend: true, values: { size: 1, extra: 2 }, patches: [1] },
    status: { ready: true },
  };
  const previous = { spec: { path: 'a', values: { size: 1 }, patches: [1] } };
  expect(afterApply(live, previous, { spec: { path: 'b' } })).toEqual({
    spec: { path: 'b', suspend: true, values: { extra: 2 } },
    status: { ready: true },
  });
});
