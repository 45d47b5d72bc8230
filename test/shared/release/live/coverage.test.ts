import { expect, it } from 'vitest';
import { NAMESPACE } from '../../../../shared/apiserver/meta/object-ref.ts';
import { type Coverage, CoverageRule, type Listing } from '../../../../shared/release/live/coverage.ts';

const [OLD, RECENT, NOW] = ['2030-01-01T00:00:00Z', '2030-01-01T00:59:00Z', '2030-01-01T01:00:00Z'];
const web = { group: 'apps', kind: 'Deployment', namespace: 'shop', name: 'web' };
const listing = (namespace: string, state: Listing['state'] = 'listed', at = RECENT): Listing => ({
  ...web,
  namespace,
  state,
  at,
});
const ruleFor = (coverage: Coverage) => new CoverageRule(coverage, { now: NOW, staleAfterSeconds: 600 });

it.each<[string, Coverage, missing: string, held: string]>([
  ['nothing listed', { listings: [] }, 'uncovered', 'present'],
  ['every namespace listed', { listings: [listing('')] }, 'absent', 'present'],
  ['its namespace listed', { listings: [listing('shop')] }, 'absent', 'present'],
  ['another namespace listed', { listings: [listing('other')], completeAt: RECENT }, 'uncovered', 'present'],
  ['a whole cluster without the kind', { listings: [], completeAt: RECENT }, 'absent', 'present'],
  ['a stale listing', { listings: [listing('', 'listed', OLD)] }, 'stale', 'stale'],
  ['a stale whole cluster', { listings: [], completeAt: OLD }, 'stale', 'stale'],
  ['a forbidden kind', { listings: [listing('', 'forbidden')], completeAt: RECENT }, 'forbidden', 'forbidden'],
  [
    'a kind forbidden but for its namespace',
    { listings: [listing('', 'forbidden'), listing('shop')] },
    'absent',
    'present',
  ],
  [
    'its namespace forbidden since',
    { listings: [listing('', 'listed', OLD), listing('shop', 'forbidden')] },
    'forbidden',
    'forbidden',
  ],
  ['a kind left out', { listings: [listing('', 'excluded')], completeAt: RECENT }, 'uncovered', 'uncovered'],
  ['a kind skipped by design', { listings: [listing('', 'skipped')] }, 'skipped', 'skipped'],
])('with %s, judges a missing object and a held one', (_, coverage, missing, held) => {
  const answers = [undefined, {}].map((object) => ruleFor(coverage).lookUp(web, object));
  expect(answers.map((lookup) => (lookup.state === 'unknown' ? lookup.cause : lookup.state))).toEqual([missing, held]);
});

it('dates an object that no listing covers by its own arrival', () => {
  expect(ruleFor({ listings: [] }).lookUp(web, {}, { storedAt: OLD })).toMatchObject({ cause: 'stale' });
});

it('remembers the oldest listing that it relied on', () => {
  const rule = ruleFor({ listings: [listing('shop'), listing('other', 'listed', OLD)] });
  rule.lookUp(web, undefined);
  expect(rule.oldest).toBe(RECENT);
  rule.lookUp({ ...web, namespace: 'other' }, undefined);
  expect(rule.oldest).toBe(OLD);
});

it('knows that system Namespaces, and those in use, exist', () => {
  const rule = ruleFor({ listings: [], completeAt: RECENT });
  const stateOf = (name: string, namespaceInUse: boolean) =>
    rule.lookUp({ ...NAMESPACE, namespace: '', name }, undefined, { namespaceInUse }).state;
  expect([stateOf('kube-system', false), stateOf('shop', true), stateOf('shop', false)]).toEqual([
    'present',
    'present',
    'absent',
  ]);
});
