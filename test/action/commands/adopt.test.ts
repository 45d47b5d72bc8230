import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { saveFiles } from '../../../action/commands/adopt/save.ts';
import { adopting, WEB } from '../../support/adoption.ts';
import { scratchFolder } from '../../support/cli.ts';
import { app } from '../../support/gitops-shop.ts';
import { writeFiles } from '../../support/origin.ts';
import { core, deployment, IMAGE, World } from '../../support/world.ts';

const deployed = (object = deployment()) => new World().apply(object, 'argocd-controller');
const APP = app('web', { path: 'web' });
const TARGET = 'targets: [{paths: [web], deployer: ssa, field-manager: gitops, namespace: default}]';

test('an image, a count and a new variable go into the manifest', async () => {
  const world = deployed().setImage('nginx:fix').scale(5, 'kubectl').setEnv('DEBUG', 'true');
  expect(await adopting({ 'web/web.yaml': WEB }, world, [APP])).toEqual({
    left: [],
    edits: {
      'web/web.yaml': [
        '-  replicas: 3',
        '+  replicas: 5',
        '-        image: nginx:1.25  # pinned',
        '+        image: nginx:fix  # pinned',
        '+        env:',
        '+        - name: DEBUG',
        '+          value: "true"',
      ],
    },
  });
});

test('only the named object is adopted, and a key may hold dots', async () => {
  const settings = core('ConfigMap', 'settings', { data: { 'a.b': 'old' } });
  const world = deployed().setImage('nginx:fix').apply(settings, 'argocd-controller');
  world.patch(settings, { data: { 'a.b': 'new' } }, 'kubectl-edit');
  const files = { 'web/web.yaml': WEB, 'web/settings.json': settings };
  const { edits, left } = await adopting(files, world, [APP], ['cm/settings']);
  expect([Object.keys(edits), left]).toEqual([['web/settings.json'], []]);
  expect(JSON.parse(edits['web/settings.json']![1].slice(1)).data).toEqual({ 'a.b': 'new' });
  await expect(adopting(files, world, [APP], ['cm/other'])).rejects.toThrow('renders ConfigMap other');
});

test("a Secret's value and a deletion are named, and nothing is written", async () => {
  const secret = core('Secret', 'login', { stringData: { password: 'first' } });
  const world = deployed(secret).patch(secret, { stringData: { password: 'second' } }, 'kubectl-edit');
  expect(await adopting({ 'web/web.yaml': WEB, 'web/login.yaml': secret }, world, [APP])).toEqual({
    edits: {},
    left: [
      'login .data.password: nothing of a Secret is written',
      'web : the object was deleted, and adopt removes none',
    ],
  });
});

test('a folder that the repository also gives to another cluster is left alone', async () => {
  const files = { 'web/web.yaml': WEB, 'clusters/prod/web.yaml': APP, 'clusters/test/web.yaml': APP };
  expect(await adopting(files, deployed().setImage('nginx:fix'), [APP])).toEqual({
    edits: {},
    left: [`web ${IMAGE}: other releases take web/web.yaml too`],
  });
});

test.each([
  ['an Application whose status tells nothing', {}, [APP], 'argocd-controller'],
  ['a target', { '.fieldgate.yaml': TARGET }, [], 'gitops'],
])('%s keeps a commit that is not deployed yet, and takes a hot-fix', async (_, config, declaring, manager) => {
  const world = new World().apply(deployment({ image: 'nginx:old' }), manager).setEnv('DEBUG', 'true');
  // An earlier hot-fix that was adopted and deployed has two owners.
  world.apply(
    {
      ...deployment({ image: 'nginx:old' }),
      spec: { template: { spec: { containers: [{ name: 'app', image: 'nginx:old' }] } } },
    },
    'kubectl',
  );
  world.scale(5, 'kubectl');
  const text = `${WEB}        imagePullPolicy: Always\n`;
  const { edits, left } = await adopting({ ...config, 'web/web.yaml': text }, world, declaring);
  expect(edits['web/web.yaml']).toEqual([
    '-  replicas: 3',
    '+  replicas: 5',
    '+        env:',
    '+        - name: DEBUG',
    '+          value: "true"',
  ]);
  expect(left).toEqual([expect.stringMatching(/image: its deployer/), expect.stringMatching(/Policy: nobody owns/)]);
});

test('a target keeps a field that the cluster lacks, and takes a count of zero', async () => {
  const files = { '.fieldgate.yaml': TARGET, 'web/web.yaml': `${WEB}  minReadySeconds: 5\n` };
  expect(await adopting(files, new World().apply(deployment(), 'gitops').scale(0, 'kubectl'), [])).toEqual({
    edits: { 'web/web.yaml': ['-  replicas: 3', '+  replicas: 0'] },
    left: ['web .spec.minReadySeconds: it may differ only because a commit is not deployed yet'],
  });
});

test('if one file cannot be written, or has changed meanwhile, none is', () => {
  const root = scratchFolder();
  writeFiles(root, { a: 'old', b: 'old' });
  const files = ['a', 'b'].map((name) => ({ file: join(root, name), before: 'old', after: 'new' }));
  expect(() => saveFiles({ root, files: [files[0], { ...files[1], before: 'older' }] })).toThrow('b has changed');
  mkdirSync(join(root, `b.fieldgate-${process.pid}`));
  expect(() => saveFiles({ root, files })).toThrow('nothing was written');
  expect(files.map(({ file }) => readFileSync(file, 'utf8'))).toEqual(['old', 'old']);
  expect(readdirSync(root)).toHaveLength(3);
});
