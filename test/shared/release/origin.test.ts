import { expect, test } from 'vitest';
import { afterApply } from '../../../shared/release/declared-object.ts';
import { relationOf } from '../../../shared/release/origin.ts';

const origin = { url: 'https://github.com/Shop/Fleet', branch: 'main', defaultBranch: 'main' };
const follows = (from, url: string, revision: string) => relationOf(from, { url, revision }) === 'branch';

test.each([
  'https://github.com/shop/fleet.git',
  'https://token@github.com:443/shop/fleet/',
  'ssh://git@github.com/shop/fleet',
  'ssh://git@ssh.github.com:443/shop/fleet.git',
  'git@github.com:shop/fleet.git',
  'git@github.com/shop/fleet',
  'github.com/shop/fleet',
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

test.each([
  ['range', ['1.x', 'v1.2.*', '>=1.0.0 <2', '~1.2', '^1', '*']],
  ['pin', ['v1.2.3', '1.2', 'release-1.x', 'refs/heads/1.x', 'xyz', 'abc1234']],
])('a %s', (relation, revisions) => {
  for (const revision of revisions) expect(relationOf(origin, { url: origin.url, revision }), revision).toBe(relation);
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
