import fc from 'fast-check';
import { expect, test } from 'vitest';
import { manifestDrift } from '../../../shared/drift/manifest-drift.ts';
import { plan } from '../../../shared/plan.ts';
import { DEPLOYERS } from '../../../shared/release/options.ts';
import { substituteVariables } from '../../../shared/tools/flux/substitute.ts';
import { kustomization, looseDefinition } from '../../support/flux.ts';
import {
  canHotFix,
  CASES,
  HISTORIES,
  MARK,
  MARKED,
  outputsOf,
  PLACES,
  VARIABLE,
} from '../../support/secret-markers.ts';
import { NOW, withMetadata, World } from '../../support/world.ts';

const labels = { 'kustomize.toolkit.fluxcd.io/name': 'app', 'kustomize.toolkit.fluxcd.io/namespace': 'default' };
const id = { tool: 'auto', kind: 'Target', namespace: '', name: 'app' };
const cases = fc.tuple(CASES, fc.constantFrom(...DEPLOYERS, 'flux', 'flux'), fc.boolean());

/** Every output of a check, of one without a base, and of a drift run. Only the live Kustomization names the Secret. */
async function outputs([{ place, history, isHotFixed }, deployer, substitutes]: any, kind: string) {
  const at = (text: string, edit: string) => withMetadata(PLACES[place]!(text, edit), { labels });
  const owner = kustomization('app', { postBuild: { substituteFrom: [{ kind, name: 'vars' }] } });
  const world = new World().create(looseDefinition(owner.apiVersion, owner.kind), 'flux').create(owner, 'flux');
  const live = at(MARK, 'old');
  world.apply(live, 'kustomize-controller');
  if (isHotFixed && canHotFix(place)) world.patch(live, at(MARK, 'fix'), 'kubectl-edit');

  const inventory = [
    { object: { apiVersion: live.apiVersion, kind: live.kind, metadata: { name: live.metadata.name } } },
  ];
  const [base, head] = HISTORIES[history]!(at, VARIABLE).map((object) => {
    const manifests = object?.kind ? [{ object }] : [];
    const unknown = () => ({ reason: 'it comes from a Secret', from: 'vars' });
    const rendered = substitutes ? manifests.map((each) => substituteVariables(each, unknown)) : manifests;
    return [{ id, options: { deployer, prune: true }, manifests: rendered, inventory }];
  });
  const reports = [
    await plan({ now: NOW, head: head!, base }, world.source),
    await plan({ now: NOW, head: head! }, world.source),
    await manifestDrift(head!, world.source, { now: NOW }),
  ];
  return reports.map(outputsOf).join();
}

test("no output shows a Secret's value that Flux has put into a live object", async () => {
  const hides = fc.asyncProperty(cases, async (each) => {
    expect(await outputs(each, 'Secret')).not.toMatch(MARKED);
  });
  await fc.assert(hides, { seed: 26, numRuns: 150 });
});

test.each(Object.keys(PLACES))("a ConfigMap's value is shown: %s", async (place) => {
  const output = await outputs([{ place, history: 'variable dropped' }, 'flux', false], 'ConfigMap');
  expect(output).toContain(MARK);
  expect(output).not.toContain('(hidden)');
});
