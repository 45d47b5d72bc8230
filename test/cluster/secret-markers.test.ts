// Plants a marker in a live Secret, deploys it by one of Flux's routes, and looks for it in every output.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkAgainst } from '../../action/commands/check.ts';
import { withoutSecretValues } from '../../action/commands/drift/secret-values.ts';
import { manifestDrift } from '../../shared/drift/manifest-drift.ts';
import type { Report } from '../../shared/release/report/report.ts';
import { discover } from '../../action/releases/discover.ts';
import { application, IN_CLUSTER } from '../support/argocd.ts';
import { filesOf, FLEET, fluxObject, gitRepository, kustomization, looseDefinition, URL } from '../support/flux.ts';
import { useRenderers } from '../support/renderers.ts';
import { objectReport, reportOf } from '../support/reports.ts';
import { Repository } from '../support/repository.ts';
import { canHotFix, CASES, HISTORIES, MARK, MARKED, outputsOf, PLACES, VARIABLE } from '../support/secret-markers.ts';
import { core, NOW, sourcesOf, withMetadata, World } from '../support/world.ts';

useRenderers();

const FROM_SECRET = { postBuild: { substituteFrom: [{ kind: 'Secret', name: 'vars' }] } };
const level = (value: string) => core('ConfigMap', 'other', { data: { level: value } });
const child = (text: string) => kustomization('app', { postBuild: { substitute: { PASS: text } } });
const reader = kustomization('app', { postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: 'vars' }] } });
const chart = { spec: { chart: 'app', sourceRef: FLEET, reconcileStrategy: 'Revision' } };
const release = (spec: any) => fluxObject('HelmRelease', 'app', { chart, ...spec });
const argo = (helm: any) =>
  application(
    'app',
    { source: { repoURL: URL, path: 'app', helm }, destination: { server: IN_CLUSTER, namespace: 'default' } },
    { namespace: 'default' },
  );
const CIPHERTEXT = 'ENC[AES256_GCM,data:eA==,iv:eA==,tag:eA==,type:str]';
const DECRYPTS = { decryption: { provider: 'sops' } };
const sealed = (object: any) => ({ ...object, sops: { mac: CIPHERTEXT } });

/** How the marker gets to the release `app`: what the parent `root` deploys, and what else is there. */
const ROUTES: Record<string, { deployed?: (text: string) => any; live?: any; template?: string }> = {
  substituteFrom: { live: kustomization('app', FROM_SECRET) },
  parent: { deployed: child },
  ConfigMap: { deployed: (PASS) => core('ConfigMap', 'vars', { data: { PASS } }), live: reader },
  valuesFrom: {
    live: release({ valuesFrom: [{ kind: 'Secret', name: 'vars', valuesKey: 'PASS', targetPath: 'pass' }] }),
    template: '{{ .Values.pass }}',
  },
  'file of values': {
    live: release({ valuesFrom: [{ kind: 'Secret', name: 'vars' }] }),
    template: '{{ .Values.pass }}',
  },
  "parent's values": { deployed: (pass) => release({ values: { pass } }), template: '{{ .Values.pass }}' },
  "parent's values, in capitals": {
    deployed: (pass) => release({ values: { pass } }),
    template: '{{ .Values.pass | upper }}',
  },
  "parent's Application": {
    deployed: (pass) => argo({ parameters: [{ name: 'pass', value: pass }] }),
    template: '{{ .Values.pass }}',
  },
  "parent's Application, in capitals": {
    deployed: (pass) => argo({ values: `pass: ${pass}\n` }),
    template: '{{ .Values.pass | upper }}',
  },
  "parent's encrypted values": { deployed: (pass) => release({ values: { pass } }), template: '{{ .Values.pass }}' },
  "parent's encrypted ConfigMap": { deployed: (PASS) => core('ConfigMap', 'vars', { data: { PASS } }), live: reader },
  lookup: { live: release({}), template: '{{ (lookup `v1` `Secret` `default` `vars`).data.PASS | b64dec }}' },
};

interface Case {
  route: string;
  place: string;
  /** A name in HISTORIES, or the base's and the head's object. */
  history: string | [any, any];
  isHotFixed?: boolean;
}

function setUp({ route, place, history, isHotFixed }: Case, root: any = FROM_SECRET, inGit = VARIABLE) {
  const { deployed, live, template } = ROUTES[route]!;
  const at = PLACES[place]!;
  const isSealed = route.includes('encrypted');
  const world = new World();
  const deploy = (object: any, name: string, tool = 'kustomize') => {
    const labels = { [`${tool}.toolkit.fluxcd.io/name`]: name, [`${tool}.toolkit.fluxcd.io/namespace`]: 'default' };
    const annotations = { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': 'default' };
    const helm = tool === 'helm' ? { labels: { ...labels, 'app.kubernetes.io/managed-by': 'Helm' }, annotations } : {};
    world.apply(withMetadata(object, { labels, ...helm }), `${tool}-controller`);
  };
  const subject = at(route.includes('capitals') ? MARK.toUpperCase() : MARK, 'old');
  const id = `default_${subject.metadata.name}_${subject.kind === 'Deployment' ? 'apps' : ''}_${subject.kind}`;
  const withStatus = (object: any) =>
    object.spec ? { ...object, status: { inventory: { entries: [{ id, v: 'v1' }] } } } : object;
  for (const { apiVersion, kind } of [gitRepository(), reader, release({}), argo({})])
    world.create(looseDefinition(apiVersion, kind), 'flux');
  const secret = core('Secret', 'vars', {
    stringData: { PASS: MARK, ...(template && { 'values.yaml': `pass: ${MARK}` }) },
  });
  for (const object of [gitRepository(), secret]) world.create(object, 'flux');
  if (live) world.create(withStatus(live), 'flux');
  if (deployed) {
    world.create(kustomization('root', isSealed ? DECRYPTS : root), 'flux');
    deploy(withStatus(deployed(MARK)), 'root');
  }
  for (const object of [subject, level('a')]) {
    if (route.includes('Application')) world.applyClientSide(object, 'argocd-controller');
    else deploy(object, 'app', template ? 'helm' : 'kustomize');
  }
  // A person edits the part that the change edits, and so takes over the value around it.
  if (isHotFixed && canHotFix(place)) world.patch(subject, at(MARK, 'fix'), 'kubectl-edit');

  const folder = template ? 'app/templates' : 'app';
  const [base, head] = Array.isArray(history) ? history : HISTORIES[history]!(at, template ?? VARIABLE);
  const repository = new Repository(
    filesOf({
      'root/root.yaml': isSealed ? sealed(deployed!(CIPHERTEXT)) : (deployed?.(inGit) ?? level('root')),
      [`${folder}/other.yaml`]: level('a'),
      ...(base && { [`${folder}/subject.yaml`]: base }),
      ...(template && {
        'app/Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0\n',
        'app/values.yaml': 'pass: none',
      }),
      ...(route === 'lookup' && { [`${folder}/NOTES.txt`]: template }),
    }),
  );
  repository.git('remote', 'add', 'origin', URL);
  const changed = { [`${folder}/other.yaml`]: level('b'), ...((base || head) && { [`${folder}/subject.yaml`]: head }) };
  return { world, repository: repository.commit(filesOf(changed)) };
}

/** The reports of a pull request's check, of `diff` and of `drift`. */
async function reportsOf({ world, repository }: ReturnType<typeof setUp>): Promise<Report[]> {
  const [selection, sources] = [{ cwd: repository.folder, paths: [], branch: 'main' }, sourcesOf(world.source)];
  const { clusters } = await discover({ ...selection, onlyDeclared: true }, sources);
  return [
    await repository.check(world),
    (await checkAgainst(sources, selection)).report,
    await manifestDrift(clusters[0]!.head, world.source, { now: NOW }),
  ];
}

test.each(Object.keys(ROUTES))('no output shows a value that comes by %s', async (route) => {
  const seed = Object.keys(ROUTES).indexOf(route);
  await fc.assert(
    fc.asyncProperty(CASES, async (each) => {
      const reports = await reportsOf(setUp({ route, ...each }));
      expect(reports[0]!.objects).toContainEqual(expect.objectContaining({ name: 'other', outcome: 'update' }));
      expect(reports.map(outputsOf).join()).not.toMatch(MARKED);
    }),
    {
      seed,
      numRuns: 2,
      examples: [[{ place: 'value', history: route.includes('parent') ? 'edit' : 'behind', isHotFixed: false }]],
      endOnFailure: true,
    },
  );
});

test.each(['edit', 'behind', 'prune pending'])(
  'a release that takes no Secret shows its values: %s',
  async (history) => {
    const reports = await reportsOf(setUp({ route: 'parent', place: 'value', history }, {}, MARK));
    expect(outputsOf(reports[0]!)).toContain(`pg://app:${MARK}@old`);
    expect(reports.map(outputsOf).join()).not.toContain('(hidden)');
  },
);

test("what git has, and a person's own value, stay readable beside a Secret's", async () => {
  const { world, repository } = setUp({ route: 'substituteFrom', place: 'value', history: 'behind' });
  world.patch(level('a'), { data: { level: 'debug' } }, 'kubectl-edit');
  expect((await repository.check(world)).objects).toMatchObject([
    { name: 'db', changes: [{ path: '.data.url', from: '(hidden)', to: 'pg://app:plain@new' }] },
    { name: 'other', changes: [{ path: '.data.level', from: 'debug', to: 'b' }], drift: [{ expected: 'a' }] },
  ]);
});

test("a variable that the parent's git spells out stays readable", async () => {
  const { world, repository } = setUp({ route: 'parent', place: 'value', history: 'edit' }, FROM_SECRET, MARK);
  expect(outputsOf(await repository.check(world))).toContain(`pg://app:${MARK}@new`);
});

test('a manifest that is named by itself shows no more of an object that Flux deploys', async () => {
  const { world, repository } = setUp({ route: 'parent', place: 'value', history: 'edit', isHotFixed: true });
  const output = outputsOf(await repository.check(world, { paths: ['app/subject.yaml'], base: undefined }));
  expect(output).toContain('(hidden)');
  expect(output).not.toContain(MARK);
});

test('drift against a baseline hides the values of such a release, and of no other', async () => {
  const drift = [{ path: `.data.${MARK}`, type: 'changed' as const, expected: MARK, live: `${MARK}2` }];
  const report = reportOf(
    objectReport({ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'default', name: 'db', drift }),
  );
  const under = (root: any) => setUp({ route: 'parent', place: 'key', history: 'edit' }, root).world.source;
  expect(outputsOf(await withoutSecretValues(report, under(FROM_SECRET)))).not.toContain(MARK);
  expect(await withoutSecretValues(report, under({}))).toEqual(report);
});

test('a slip in a Secret of variables is not quoted', async () => {
  const { world, repository } = setUp({ route: 'substituteFrom', place: 'value', history: 'edit' });
  world.create(kustomization('root'), 'flux');
  repository.commit(filesOf({ 'root/root.yaml': core('Secret', 'vars', { stringData: { [`PASS: ${MARK}`]: '' } }) }));
  const output = outputsOf(await repository.check(world));
  expect(output).toContain('no valid name for a variable');
  expect(output).not.toMatch(MARKED);
});

test.each([
  ['deleted', null],
  ['no longer encrypted', PLACES.value!('plain', 'new')],
])('a value that SOPS decrypts is not shown when its object is %s', async (_, head) => {
  const base = sealed(PLACES.value!(CIPHERTEXT, 'old'));
  const { world, repository } = setUp({ route: 'parent', place: 'value', history: [base, head] }, {}, MARK);
  world.patch(kustomization('app'), { spec: { ...DECRYPTS, postBuild: null } }, 'kustomize-controller');
  const report = await repository.check(world);
  expect(report.objects).toContainEqual(expect.objectContaining({ name: 'db', outcome: head ? 'update' : 'delete' }));
  expect(outputsOf(report)).not.toMatch(MARKED);
});

test('a parent that decrypts hides nothing of a child that is not encrypted', async () => {
  const reports = await reportsOf(setUp({ route: 'parent', place: 'value', history: 'behind' }, DECRYPTS, MARK));
  expect(reports.map(outputsOf).join()).not.toContain('(hidden)');
});

test.each([
  ['substituteFrom', 'value'],
  ['substituteFrom', 'argument'],
  ['valuesFrom', 'value'],
])('a hot-fix of a field that takes a value by %s is lost, and not shown: %s', async (route, place) => {
  for (const isHotFixed of [true, false]) {
    const { world, repository } = setUp({ route, place, history: 'left alone', isHotFixed });
    const report = await repository.check(world);
    const managers = report.objects.flatMap(({ overwrites }) => overwrites.map(({ manager }) => manager));
    expect(managers).toEqual(isHotFixed ? ['kubectl-edit'] : []);
    expect(outputsOf(report)).not.toMatch(MARKED);
  }
});
