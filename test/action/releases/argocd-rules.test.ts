// What the rules depend on. test/cluster/argocd/rules.test.ts holds the rules themselves against real Argo CD.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { Report } from '../../../shared/release/report/report.ts';
import { passes } from '../../../shared/index.ts';
import {
  at,
  EDIT,
  effects,
  FOLDERS,
  forecast,
  forecastIn,
  HOME,
  proposing,
  root,
  set,
  URL,
  web,
} from '../../support/argocd-forecast.ts';
import { application, argoObject, asFiles, settings } from '../../support/argocd.ts';
import { Repository } from '../../support/repository.ts';

const own = (name: string, data: object = {}) => ({ ...settings(name, data), metadata: { name, namespace: 'argocd' } });
const INSTALLATION = own('argocd-cm');
const parameters = (data: object) => own('argocd-cmd-params-cm', data);
const program = (container: object) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'cd-program', namespace: 'argocd' },
  spec: { template: { spec: { containers: [container] } } },
});
const project = (spec: object) =>
  argoObject('AppProject', 'default', { sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }], ...spec });
const messages = ({ unchecked }: Report) => unchecked.map(({ message }) => message);
const warnings = ({ objects }: Report) =>
  objects.flatMap(({ name, warnings }) => warnings.map(({ code }) => `${code} ${name}`)).sort();

describe('a link', () => {
  test('does not stop an Application on a rendered branch, which lacks it', async () => {
    const rules = { 'rendered-branches': [{ branch: 'env', from: 'apps/web', path: 'out' }] };
    const folder = proposing({ '.fieldgate.yaml': rules }, EDIT);
    symlinkSync('/usr/bin/python3', join(folder, 'link'));
    const live = [web(at('out', { targetRevision: 'env' })), INSTALLATION];
    expect(effects(await forecastIn(folder, live))).toEqual(['update a']);
  });

  const linking = (target: string, ...live: object[]) => {
    const folder = proposing({}, {});
    symlinkSync(target, join(folder, 'apps/link'));
    return forecastIn(folder, [web(), INSTALLATION, ...live]);
  };

  test.each(['/usr/bin/python3', '../../missing', '../../missing/../apps'])(
    'to %s stops an Application',
    async (to) => {
      expect((await linking(to)).objects).toMatchObject([
        { name: 'web', outcome: 'invalid', reason: expect.stringContaining('apps/link is an out-of-bounds') },
      ]);
    },
  );

  test.each([
    ['stays in the repository', '../missing', []],
    ['a parameter allows', '/bin', [parameters({ 'reposerver.allow.oob.symlinks': 'true' })]],
    ['a flag allows', '/bin', [program({ args: ['--allow-oob-symlinks', '--port=1'] })]],
  ])('that %s does not', async (_, to, live) => {
    expect(effects(await linking(to, ...live))).toEqual([]);
  });

  test('that is old does not stop an Application that works', async () => {
    const repository = new Repository(asFiles({ 'apps/web/a.json': settings('a') }), { link: '/bin' });
    repository.write(asFiles(EDIT)).git('remote', 'add', 'origin', URL);
    const after = async (status: string) =>
      effects(await forecastIn(repository.folder, [{ ...web(), status: { sync: { status } } }]));
    expect([await after('Synced'), await after('Unknown')]).toEqual([['update a'], ['skipped web']]);
  });

  test("in another repository's next tag stops its Application", async () => {
    const other = new Repository(asFiles({ 'a.json': settings('a') }));
    other.git('tag', 'v1');
    other.link({ link: '/bin' }).commit().git('tag', 'v2');
    const [v1, v2] = ['v1', 'v2'].map((targetRevision) =>
      web({ source: { repoURL: `file://${other.folder}`, targetRevision, path: '.' } }),
    );
    const report = await forecast([root, v1!], { 'root/web.json': v2 }, { 'root/web.json': v1 });
    expect(effects(report)).toEqual(['invalid web', 'update web']);
  });
});

describe("outside Argo CD's namespace", () => {
  const astray = web({}, { namespace: 'default' });
  const adding = (object: object, ...live: object[]) =>
    forecast([root, INSTALLATION, ...live], { 'root/new.json': object, ...EDIT }, { 'root/b.json': settings('c') });
  const listing = (list: string) => parameters({ 'application.namespaces': list });

  test.each([
    ['a glob', listing('team-*, def*')],
    ['a regular expression', listing('/^de.*t$/')],
    ['a flag', program({ command: ['controller', '--application-namespaces', 'a,default'] })],
    ['a variable', program({ env: [{ name: 'ARGOCD_APPLICATION_NAMESPACES', value: '*' }] })],
    [
      'what cannot be seen',
      { ...application('other', at('other'), { namespace: 'default' }), status: { controllerNamespace: 'argocd' } },
    ],
  ])('an Application is synced if its namespace is listed by %s', async (_, live) => {
    expect(effects(await adding(astray, live))).toEqual(['create c', 'create web', 'update a']);
  });

  test('its project must allow that too', async () => {
    const after = async (...sourceNamespaces: string[]) =>
      effects(await adding(astray, listing('*'), project({ sourceNamespaces })));
    expect(await after('team-*')).toContain('invalid web');
    expect(await after('default')).toContain('update a');
  });

  test('an ApplicationSet has a list of its own', async () => {
    const object = { ...set(FOLDERS), metadata: { name: 'apps', namespace: 'default' } };
    expect(effects(await adding(object, listing('*')))).toContain('invalid apps');
  });

  test('one that was ignored before does not block', async () => {
    expect(effects(await forecast([INSTALLATION, astray, web()], EDIT))).toEqual(['update a']);
  });
});

describe('an object that stays in git', () => {
  const FINALIZER = { finalizers: ['resources-finalizer.argocd.argoproj.io'] };
  const claim = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'data' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, volumeName: 'disk' },
  };
  const volume = {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name: 'disk', namespace: undefined },
    spec: { persistentVolumeReclaimPolicy: 'Delete', claimRef: { namespace: 'default', name: 'data' } },
  };
  const renaming = (metadata: object) => {
    const [old, renamed] = ['web', 'site'].map((name) => web({}, { ...metadata, name }));
    const files = { 'root/web.json': old, 'apps/web/claim.json': claim };
    return forecast([root, old!, claim, volume], { 'root/web.json': renamed }, files);
  };

  test('may lose its data when its Application is renamed', async () => {
    const report = await renaming(FINALIZER);
    expect(warnings(report)).toEqual(['data-loss data', 'recreated a', 'recreated b', 'recreated data']);
    expect(report.objects.flatMap((each) => each.warnings.filter(({ certain }) => certain))).toEqual([]);
    expect(passes(report, ['data-loss'])).toBe(false);
  });

  test('is kept if that has no finalizer', async () => {
    expect(warnings(await renaming({}))).toEqual([]);
  });

  test.each([
    [{ prune: true }, false],
    [{}, true],
  ])('that moves from an Application with %j passes `delete`: %s', async (automated, expected) => {
    const apps = [web({ syncPolicy: { automated } }), web(at('apps/site'), { name: 'site' })];
    const move = { 'apps/web/a.json': null, 'apps/site/a.json': settings('a') };
    const report = await forecast(apps, move, { 'apps/site/c.json': settings('c') });
    expect([passes(report), passes(report, ['delete'])]).toEqual([true, expected]);
  });

  test.each([
    ['has the finalizer', false, false, ['recreated a', 'recreated b', 'recreated web']],
    ['loses it only in the same change', false, true, ['recreated a', 'recreated b', 'recreated web']],
    ['has none', true, true, ['recreated web']],
  ])('goes with the Application of a renamed set that %s', async (_, preserved, preserves, expected) => {
    const [old, next] = [preserved, preserves].map((preserveResourcesOnDeletion) =>
      set(FOLDERS, undefined, { syncPolicy: { preserveResourcesOnDeletion } }),
    );
    const renamed = { ...next, metadata: { name: 'sites', namespace: 'argocd' } };
    const live = web({}, preserved ? {} : FINALIZER);
    const report = await forecast([root, old!, live], { 'root/set.json': renamed }, { 'root/set.json': old });
    expect(warnings(report)).toEqual(expected);
  });
});

test.each([
  [{ automated: { prune: true } }, []],
  [{ automated: { prune: true, allowEmpty: true } }, ['delete a', 'delete b']],
  [{}, ['delete a', 'delete b']],
])('with only a hook left, the policy %j deletes %j', async (syncPolicy, expected) => {
  const hook = settings('hook', {}, { 'argocd.argoproj.io/hook': 'SyncFail' });
  const report = await forecast([web({ syncPolicy })], { 'apps/web/a.json': hook, 'apps/web/b.json': null });
  expect(effects(report)).toEqual([...expected, 'skipped hook']);
});

describe('with a hydrator', () => {
  const hydrated = (dry: string, targetBranch: string, more = {}) =>
    web({
      source: undefined,
      sourceHydrator: {
        drySource: { repoURL: URL, targetRevision: dry, path: 'apps/web' },
        syncSource: { targetBranch, path: 'out' },
        ...more,
      },
    });

  test('hydrateTo deploys nothing yet', async () => {
    const report = await forecast([hydrated('main', 'live', { hydrateTo: { targetBranch: 'next' } })], EDIT);
    expect([effects(report), report.notes]).toEqual([['update a'], [expect.stringContaining('staging branch next')]]);
    expect((await forecast([hydrated('main', 'live')], EDIT)).notes ?? []).toEqual([]);
  });

  test('a change to the branch that is synced is checked too', async () => {
    const [base, head] = ['b', 'c'].map((a) => ({ 'out/manifest.yaml': settings('a', { a }) }));
    expect(effects(await forecast([hydrated('dry', 'main')], head!, base))).toEqual(['update a']);
  });
});

describe('settings that are not followed', () => {
  test('an ordinary Application has none', async () => {
    const syncOptions = [
      'CreateNamespace=true',
      'Validate=false',
      'PruneLast=true',
      'PrunePropagationPolicy=foreground',
    ];
    const live = web({ info: [{}], syncPolicy: { automated: { selfHeal: true }, retry: { limit: 5 }, syncOptions } });
    expect(messages(await forecast([live, project({ roles: [{}], signatureKeys: [] })], EDIT))).toEqual([]);
  });

  test('are named, on the Application, its project and its objects', async () => {
    const live = web({ destination: { ...HOME, zone: 'a' }, syncPolicy: { syncOptions: ['Replace=yes'] } });
    const change = {
      'apps/web/a.json': settings('a', {}, { 'argocd.argoproj.io/sync-options': 'Force=true, Skip=true' }),
    };
    expect(messages(await forecast([live, project({ signatureKeys: [{ keyID: '1' }] })], change)).sort()).toEqual([
      'An object of Application argocd/web has the sync option Skip=true, which Fieldgate does not follow.',
      'AppProject argocd/default requires signed commits, and no signature is checked here.',
      'Application argocd/web has the sync option Replace=yes, which Fieldgate does not follow.',
      'Application argocd/web sets spec.destination.zone, which Fieldgate does not know.',
    ]);
  });

  test("a set's strategy is named, and its preservedFields are kept", async () => {
    const labelled = (team: string) => {
      const object: any = set(FOLDERS, undefined, {
        strategy: { type: 'RollingSync' },
        preservedFields: { labels: ['team'] },
      });
      object.spec.template.metadata.labels = { team };
      return object;
    };
    const live = web({}, { labels: { team: 'a' }, finalizers: ['resources-finalizer.argocd.argoproj.io'] });
    const report = await forecast(
      [root, labelled('a'), live],
      { 'root/set.json': labelled('b') },
      { 'root/set.json': labelled('a') },
    );
    expect([effects(report), messages(report)]).toEqual([['update apps'], [expect.stringContaining('in steps')]]);
  });
});

describe('under impersonation', () => {
  const impersonating = own('argocd-cm', { 'application.sync.impersonation.enabled': 'true' });

  test('an Application without an account blocks, unless its status shows it broken already', async () => {
    const after = (status: string) =>
      forecast([{ ...web(), status: { sync: { status } } }, project({}), impersonating], EDIT);
    expect(effects(await after('Synced'))).toEqual(['unknown web']);
    expect(messages(await after('Unknown'))).toContainEqual(
      expect.stringContaining('nothing of the change is deployed'),
    );
  });

  test('CreateNamespace needs the right to create one', async () => {
    const apiGroup = 'rbac.authorization.k8s.io';
    const rbac = (kind: string, rest: object) => ({
      apiVersion: `${apiGroup}/v1`,
      kind,
      metadata: { name: 'tenant', namespace: undefined },
      ...rest,
    });
    const after = async (resources: string[]) => {
      const live = [
        web({ destination: { ...HOME, namespace: 'new' }, syncPolicy: { syncOptions: ['CreateNamespace=true'] } }),
        project({
          destinationServiceAccounts: [{ server: '*', namespace: '*', defaultServiceAccount: 'argocd:tenant' }],
        }),
        rbac('ClusterRole', { rules: [{ apiGroups: [''], resources, verbs: ['*'] }] }),
        rbac('ClusterRoleBinding', {
          roleRef: { apiGroup, kind: 'ClusterRole', name: 'tenant' },
          subjects: [{ kind: 'ServiceAccount', name: 'tenant', namespace: 'argocd' }],
        }),
      ];
      return effects(await forecast([...live, impersonating], EDIT));
    };
    expect(await after(['configmaps'])).toEqual(['invalid a', 'invalid b']);
    expect(await after(['configmaps', 'namespaces'])).toEqual(['create a', 'create b']);
  });
});

test('a setting in .argocd-source.yaml that is not followed is reported', async () => {
  const report = await forecast([web()], {
    'apps/web/.argocd-source.yaml': { directory: { disableExtensionFilter: true } },
  });
  expect(messages(report)).toContainEqual(expect.stringContaining('has disableExtensionFilter'));
});

test('impersonation that is not enforced needs no account', async () => {
  const after = async (enforced: string) => {
    const data = {
      'application.sync.impersonation.enabled': 'true',
      'application.sync.impersonation.enforced': enforced,
    };
    return effects(await forecast([web(), project({}), own('argocd-cm', data)], EDIT));
  };
  expect([await after('false'), await after('true')]).toEqual([['update a'], ['skipped web']]);
});
