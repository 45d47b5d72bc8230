import { expect, it } from 'vitest';
import { DOCUMENTS } from '../../../shared/apiserver/meta/document-kinds.ts';
import { plan } from '../../../shared/plan.ts';
import { codesOf, core, deployment, IMAGE, manifestsOf, NOW, releasesOf, World } from '../../support/world.ts';

const hotfixed = () => new World().apply(deployment()).setImage('nginx:hotfix');
const under = (rule: object, world = hotfixed(), head = deployment()) =>
  world.check(head, deployment(), { ignore: [{ reason: 'incident', ...rule }] });

it('moves findings to the ignored list, through the last day of the rule', async () => {
  expect(await under({ expires: '2026-03-01' })).toMatchObject({
    outcome: 'update',
    conflicts: [],
    drift: [],
    ignored: [
      { finding: 'conflict', path: IMAGE, reason: 'incident', expires: '2026-03-01' },
      { finding: 'drift', path: IMAGE },
    ],
  });
});

it('stops after its expiry, and says so only where it would have matched', async () => {
  const report = await under({ expires: '2026-02-28' });
  expect([report.outcome, codesOf(report)]).toEqual(['conflict', ['ignore-expired']]);
  expect((await under({ expires: '2026-02-28' }, new World().apply(deployment()))).warnings).toEqual([]);
});

it.each([
  { kind: 'Service' },
  { name: 'api*' },
  { paths: ['spec.replicas'] },
  { manager: 'hpa' },
  { findings: ['drift'] },
  { codes: ['orphaned'] },
])('leaves the conflict under %j', async (rule) => expect((await under(rule)).outcome).toBe('conflict'));

it('keeps the outcome while one conflict is left', async () => {
  expect(await under({ manager: 'kubectl-*' }, hotfixed().scale(9))).toMatchObject({
    outcome: 'conflict',
    conflicts: [{ path: '.spec.replicas' }],
  });
});

it('does not let an ignored conflict hide a refusal', async () => {
  expect((await under({}, hotfixed(), deployment({ selector: { matchLabels: { app: 'other' } } }))).outcome).toBe(
    'invalid',
  );
});

it('hides an invalid object only when told to', async () => {
  const bad = core('ConfigMap', 'Bad_Name');
  expect((await under({}, new World(), bad)).outcome).toBe('invalid');
  expect(await under({ findings: ['invalid'] }, new World(), bad)).toMatchObject({
    outcome: 'skipped',
    ignored: [{ finding: 'invalid' }],
  });
});

it('leaves a document with a stale resourceVersion in conflict, whatever rule names it', async () => {
  const stale = { kind: 'App', metadata: { name: 'web', resourceVersion: '1' }, spec: { size: 2 } };
  const object = { kind: 'App', metadata: { name: 'web', resourceVersion: '2' }, spec: { size: 1 } };
  const source = Object.assign(new World().source, {
    read: async (refs) => refs.map(() => ({ state: 'present', object })),
  });
  const options = { ignore: [{ reason: 'incident', findings: ['drift'] }] };
  const releases = releasesOf({ options, manifests: manifestsOf(stale) });
  const { objects } = await plan({ cluster: DOCUMENTS, now: NOW, ...releases }, source);
  expect(objects).toMatchObject([{ name: 'web', outcome: 'conflict' }]);
});
