import { describe, expect, it } from 'vitest';
import type { JsonObject } from '../../../shared/value/json.ts';
import { MERGE_PATCH, STRATEGIC_PATCH } from '../../support/api.ts';
import { driftLines, findingsOf, listOf, useClusters } from '../../support/commands.ts';
import { TrackedObject } from '../../support/tracked-object.ts';
import { CONTAINER, configMap, containerPatch, podPatch, policy, stream, webApp } from '../../support/web-app.ts';

const newCluster = useClusters();
const WEB = '/apis/apps/v1/namespaces/default/deployments/web';
const MANIFESTS = stream(webApp(), configMap('settings'));
const EDITS = [
  'ConfigMap/settings deleted',
  `Deployment/web added .spec.template.spec.hostNetwork`,
  'Deployment/web changed .spec.replicas',
  `Deployment/web changed ${CONTAINER}.image`,
];

async function deployed() {
  const cluster = newCluster();
  const { api, run, write, flags } = cluster;
  expect((await run(['apply', '-f', write('app.yaml', MANIFESTS), ...flags])).status).toBe(0);
  return {
    ...cluster,
    edit: async () => {
      await api.ok('PATCH', `${WEB}?fieldManager=kubectl-set`, containerPatch({ image: 'nginx:fix' }), STRATEGIC_PATCH);
      await api.ok('PATCH', `${WEB}?fieldManager=kubectl-patch`, podPatch({ hostNetwork: true }), STRATEGIC_PATCH);
      await api.ok('PATCH', `${WEB}/scale?fieldManager=kubectl`, { spec: { replicas: 0 } }, MERGE_PATCH);
      await api.ok('DELETE', '/api/v1/namespaces/default/configmaps/settings');
    },
    dump: async () => write('live.json', listOf(await api.ok('GET', WEB))),
  };
}

describe.each([
  ['baselines', []],
  ['manifests', ['-f', 'app.yaml']],
])('against %s', (_, args) => {
  it('passes a fresh deployment, and then finds and dates each edit', async () => {
    const { report, edit, flags } = await deployed();
    expect(await report(['drift', ...args, ...flags])).toMatchObject({
      status: 0,
      summary: { unchanged: 2, drift: 0 },
    });
    await edit();
    const found = await report(['drift', ...args, ...flags]);
    expect([found.status, driftLines(found)]).toEqual([1, EDITS]);
    const findings = found.objects.flatMap(({ drift }) => drift);
    expect(findings.filter(({ firstSeen }) => !firstSeen)).toEqual([]);
    expect(findings.find(({ path }) => path.endsWith('.image'))).toMatchObject({
      manager: 'kubectl-set',
      expected: 'nginx:1.25',
      live: 'nginx:fix',
    });
  });

  it('follows the configuration', async () => {
    const { report, edit, flags, write } = await deployed();
    await edit();
    write('.fieldgate.yaml', {
      drift: { 'people-tools': [], 'fail-on': 'none' },
      cede: [{ paths: ['.spec.replicas'], manager: 'hpa' }],
      ignore: [{ kind: 'ConfigMap', reason: 'pruned' }],
    });
    const found = await report(['drift', ...args, ...flags]);
    expect([found.status, driftLines(found)]).toEqual([0, [`Deployment/web changed ${CONTAINER}.image`]]);
  });
});

it('gives the same findings from a dump as from the Worker', async () => {
  const { report, edit, flags, dump } = await deployed();
  await edit();
  const fromFile = await report(['drift', '-f', 'app.yaml', '--live', await dump(), '--complete']);
  expect(findingsOf(fromFile)).toEqual(findingsOf(await report(['drift', '-f', 'app.yaml', ...flags])));
});

it('checks stamps in a dump, with no manifests', async () => {
  const { report, edit, dump } = await deployed();
  expect(await report(['drift', '--live', await dump()])).toMatchObject({ status: 0, summary: { unchanged: 1 } });
  await edit();
  expect(driftLines(await report(['drift', '--live', await dump()]))).toContain('Deployment/web changed');
});

it('lets a deletion be acknowledged, but not against manifests', async () => {
  const { report, run, edit, flags } = await deployed();
  await edit();
  expect(await run(['drift', '--acknowledge', 'deploy/web', ...flags])).toMatchObject({ status: 2 });
  expect(await run(['drift', '--acknowledge', 'cm/settings', ...flags])).toMatchObject({ status: 0 });
  expect(driftLines(await report(['drift', ...flags]))).toEqual(EDITS.slice(1));
  expect(driftLines(await report(['drift', '-f', 'app.yaml', ...flags]))).toEqual(EDITS);
});

it("prefers manifests to a mirror's unverified baseline, which has absorbed an earlier edit", async () => {
  const { report, run, write, flags } = newCluster();
  const web = new TrackedObject(webApp()).apply('helm', webApp()).scale(5, 'hpa');
  const sync = (live: JsonObject) => run(['sync', '-f', '-', ...flags], listOf(live));
  await sync(web.live!);
  await sync(web.patch('robot', { spec: { minReadySeconds: 9 } }).live!);
  expect((await report(['drift', ...flags])).objects[0]?.drift).toMatchObject([
    { path: '.spec.minReadySeconds', unverified: true },
  ]);

  write('app.yaml', stream(webApp()));
  write('.fieldgate.yaml', { targets: [{ paths: ['app.yaml'] }] });
  expect(driftLines(await report(['drift', ...flags]))).toEqual([
    'Deployment/web changed .spec.minReadySeconds',
    'Deployment/web changed .spec.replicas',
  ]);
});

it.each([
  ['a manager that deployed nothing', ['--field-manager', 'typo']],
  ['a deployer that deployed nothing', ['--deployer', 'flux']],
  ['a namespace with nothing in it', ['-n', 'empty']],
  ['a manifest that the server could not read', ['-f', 'bad.yaml']],
])('is unknown, and fails, for %s', async (_, args) => {
  const { report, write, flags } = await deployed();
  write('bad.yaml', stream(webApp({ spec: { replicas: 'two' } })));
  expect(await report(['drift', ...args, ...flags])).toMatchObject({ status: 1, summary: { objects: 1, unknown: 1 } });
});

it('compares a Secret by its digests, and prints no value', async () => {
  const { report, run, flags } = newCluster();
  const secret = (key: string) =>
    stream({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' }, stringData: { key } });
  await run(['apply', '-f', '-', ...flags], secret('hunter2'));
  expect(await report(['drift', '-f', '-', ...flags], secret('hunter2'))).toMatchObject({ status: 0 });
  const { objects } = await report(['drift', '-f', '-', ...flags], secret('other'));
  expect(objects[0]?.drift).toMatchObject([{ path: '.data.key', expected: '(hidden)', live: '(hidden)' }]);
});

it('takes an object whose CRD is gone for deleted', async () => {
  const { report, flags } = await deployed();
  expect(driftLines(await report(['drift', '-f', '-', ...flags], stream(policy())))).toEqual(['Policy/main deleted']);
});

describe('diff', () => {
  it("prints only the deployer's own fields that differ", async () => {
    const { run, edit, flags } = await deployed();
    const diff = () => run(['diff', '-f', 'app.yaml', ...flags]);
    expect(await diff()).toMatchObject({ status: 0, stdout: '' });
    await edit();
    const { status, stdout } = await diff();
    expect(status).toBe(1);
    expect(stdout).toContain(`- ${CONTAINER}.image: "nginx:fix"  # kubectl-set\n+ ${CONTAINER}.image: "nginx:1.25"\n`);
    expect(stdout).toContain('- .spec.replicas: 0\n+ .spec.replicas: 2\n');
    expect(stdout).toMatch(/ConfigMap default\/settings.*: not in the cluster/);
    expect(stdout).not.toMatch(/hostNetwork|applied-hash/);
  });

  it('does not pass what it cannot see', async () => {
    const { run, dump } = await deployed();
    expect(await run(['diff', '-f', 'app.yaml', '--live', await dump()])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('unknown'),
    });
  });
});

describe('owners', () => {
  it('prints the same from the Worker and a dump, in colour on request', async () => {
    const { run, edit, flags, dump } = await deployed();
    await edit();
    const { stdout } = await run(['owners', 'deploy/web', ...flags]);
    expect(stdout).toMatch(/image: nginx:fix +# kubectl-set \(update\)\n/);
    expect(stdout).toMatch(/minReadySeconds: 5 +# fieldgate\n/);
    expect((await run(['owners', 'Deployment.apps/web', '--live', await dump()])).stdout).toBe(stdout);
    expect((await run(['owners', 'deploy/web', ...flags], '', { FORCE_COLOR: '1' })).stdout).toContain(
      '\u001b[32mfieldgate',
    );
  });

  it('prints history', async () => {
    const { run, edit, flags } = await deployed();
    await edit();
    const { stdout } = await run(['owners', 'deployments/web', '--history', ...flags]);
    expect(stdout).toContain(`changed by kubectl-set\n  changed ${CONTAINER}.image (was fieldgate's)\n`);
  });

  it.each([
    ['web', 'KIND/NAME'],
    ['gadget/web', 'no kind is called "gadget"'],
    ['deploy/api', 'Deployment default/api: not found'],
  ])('cannot run for %s', async (name, message) => {
    const { run, flags } = await deployed();
    expect(await run(['owners', name, ...flags])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
  });
});
