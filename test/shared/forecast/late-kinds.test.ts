import { expect, it } from 'vitest';
import { core, deployment, widget, World } from '../../support/world.ts';

const OPTION = 'SkipDryRunOnMissingResource=true';
const marked = widget({}, { annotations: { 'argocd.argoproj.io/sync-options': `Prune=false, ${OPTION}` } });

it.each([
  ['skipped', 'on the object, beside an operator', [marked, deployment()], {}],
  ['skipped', 'on the Application', [widget({}), deployment()], { argocd: { syncOptions: [OPTION] } }],
  ['unknown', 'with nothing that could bring the CRD', [marked, core('ConfigMap', 'c')], {}],
  ['invalid', 'left out', [widget({}), deployment()], {}],
  ['invalid', 'under another deployer', [marked, deployment()], { deployer: 'flux' }],
])('calls an object without a CRD %s, with SkipDryRunOnMissingResource %s', async (outcome, _, head, options) => {
  const reports = await new World().checkAll(head, undefined, { deployer: 'argocd', ...options } as any);
  expect(reports.find(({ kind }) => kind === 'Widget')?.outcome).toBe(outcome);
});
