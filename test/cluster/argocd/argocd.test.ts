// All cases share one run of Argo CD: each has its own Application, and one change holds them all.
// FIELDGATE_SEED and FIELDGATE_ROUNDS give other and more random cases.
import { isDeepStrictEqual } from 'node:util';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { argoCdPath } from '../../../scripts/cluster/argocd.ts';
import type { Report } from '../../../shared/release/report/report.ts';
import { application, argoObject, asFiles, IN_CLUSTER } from '../../support/argocd.ts';
import { writeFiles } from '../../support/origin.ts';
import { randomApps } from './random-apps.ts';
import { CLUSTERS, randomSets, SET_FILES } from './random-sets.ts';
import { SCENARIOS, type Scenario } from './scenarios.ts';
import { keyOf, Site } from './site.ts';

const SEED = Number(process.env.FIELDGATE_SEED ?? 1);
const ROUNDS = Number(process.env.FIELDGATE_ROUNDS ?? 1);
const PATIENCE = 900_000;

let site: Site;
beforeAll(async () => {
  vi.stubEnv('PATH', argoCdPath());
  site = await Site.start();
});
afterAll(() => site?.stop());

const root = (name: string) =>
  application(name, {
    source: { repoURL: site.url, path: name },
    destination: { server: IN_CLUSTER, namespace: 'argocd' },
  });
const entriesOf = ({ objects }: Report, name: string) => objects.filter(({ release }) => release?.name === name);

describe('Applications', () => {
  const cases = Object.entries({ ...SCENARIOS, ...randomApps(12 * ROUNDS, SEED * 1000) }).map(
    ([title, scenario], index) => ({ title, name: `app-${index}`, ...scenario }),
  );
  let first: { report: Report; drift: Report; failures: Map<string, string | undefined> };
  let second: { report: Report; failures: Map<string, string | undefined> };
  let [before, after] = [new Map<string, any>(), new Map<string, any>()];

  function filesOf({ name, options = [], project, ...scenario }: Scenario & { name: string }, side: 'base' | 'head') {
    const { files = {}, source, spec = {} as any } = scenario[side] ?? {};
    const syncPolicy = { ...spec.syncPolicy, syncOptions: ['CreateNamespace=true', ...options] };
    const own = { project: project ? name : 'default', source: { repoURL: site.url, path: `apps/${name}`, ...source } };
    const object = application(
      name,
      { ...own, ...spec, syncPolicy },
      { finalizers: ['resources-finalizer.argocd.argoproj.io'] },
    );
    const gone = Object.keys(side === 'head' ? scenario.base.files : {}).map((path) => [path, null]);
    return {
      ...asFiles({ ...Object.fromEntries(gone), ...files }, `apps/${name}/`),
      ...asFiles({ [`root/${name}.json`]: scenario[side] ? object : null }),
    };
  }

  async function deploy() {
    expect(await site.sync((name) => name === 'root')).toEqual(new Map([['root', undefined]]));
    return site.sync((name) => name !== 'root');
  }

  beforeAll(async () => {
    await site.commit(Object.assign({}, ...cases.map((each) => filesOf(each, 'base'))));
    await site.create(
      root('root'),
      ...cases.flatMap(({ name, project }) => (project ? argoObject('AppProject', name, project) : [])),
    );
    await site.argo.startApplicationController();
    first = { failures: await deploy(), report: await site.check({ whole: true }), drift: await site.drift() };

    for (const { name, edit } of cases) if (edit) await site.kube.kubectl(['--namespace', name, ...edit.split(' ')]);
    writeFiles(site.folder, Object.assign({}, ...cases.map((each) => filesOf(each, 'head'))));
    before = await site.snapshot();
    const report = await site.check();
    await site.commit({});
    second = { report, failures: await deploy() };
    after = await site.snapshot();
    await site.argo.stop('application-controller');
  }, PATIENCE);

  it('leave no drift', () => {
    expect(first.drift.summary).toMatchObject({ drift: 0, unknown: 0 });
    expect(first.drift.summary.objects).toBeGreaterThan(2 * cases.length);
  });

  describe.each(cases)('$title', ({ name, fails, title }) => {
    const isOwn = (key: string) => key.includes(` ${name}/`) || key.endsWith(`/${name}`);

    it('renders what Argo CD has deployed', () => {
      expect(first.failures.get(name)).toBeUndefined();
      const entries = entriesOf(first.report, name);
      expect(entries.flatMap(({ changes, reason }) => reason ?? changes)).toEqual([]);
      const inNamespace = (keys: Iterable<string>) => [...keys].filter((key) => key.includes(` ${name}/`)).sort();
      expect(inNamespace(entries.map(keyOf))).toEqual(inNamespace(before.keys()));
    });

    it('forecasts the next sync', () => {
      const entries = entriesOf(second.report, name);
      const obstacles = entries.filter(({ outcome }) => ['invalid', 'conflict', 'unknown'].includes(outcome));
      const failure = second.failures.get(name);
      if (!title.startsWith('random')) expect(failure !== undefined, failure).toBe(fails === true);
      if (failure !== undefined)
        return expect(
          obstacles.map(({ outcome }) => outcome),
          failure,
        ).toContain('invalid');
      expect(obstacles).toEqual([]);

      const keys = new Set([
        ...[...before.keys(), ...after.keys()].filter(isOwn),
        ...entries.map(keyOf),
        ...entriesOf(first.report, name).map(keyOf),
      ]);
      const happened = [...keys].flatMap((key) => {
        const [was, is] = [before.get(key), after.get(key)];
        return isDeepStrictEqual(was, is) ? [] : `${!was ? 'create' : !is ? 'delete' : 'update'} ${key}`;
      });
      const written = entries.filter(({ outcome }) => ['create', 'update', 'delete'].includes(outcome));
      expect(written.map((entry) => `${entry.outcome} ${keyOf(entry)}`).sort()).toEqual(happened.sort());
      for (const entry of written.filter(({ outcome }) => outcome === 'update')) {
        const held = new Set(scalarsOf(before.get(keyOf(entry))));
        const fresh = (value: unknown) => [...new Set(scalarsOf(value))].filter((each) => !held.has(each)).sort();
        const {
          metadata: { uid: _, ...metadata },
          ...content
        } = after.get(keyOf(entry));
        expect(fresh(entry.changes.map(({ to }) => to))).toEqual(fresh([metadata, content]));
      }
    });
  });
});

describe('ApplicationSets', () => {
  const count = 30 * ROUNDS;
  let report: Report;
  let [sets, generated] = [[] as any[], [] as any[]];

  beforeAll(async () => {
    const objects = randomSets(site.url, count, SEED);
    await site.kube.kubectl(['--namespace', 'argocd', 'delete', 'applications', '--all', '--wait=false']);
    await site.commit({
      ...SET_FILES,
      ...asFiles({ 'sets/all.json': { apiVersion: 'v1', kind: 'List', items: objects } }),
    });
    await site.create(root('sets'), ...CLUSTERS, ...objects);
    await site.argo.startApplicationSetController();
    sets = await site.argo.until('the ApplicationSets', async () => {
      const all = await site.list('applicationsets');
      return all.every(({ status }) => status?.conditions) && all;
    });
    await site.argo.stop('applicationset-controller');
    generated = await site.list('applications');
    report = await site.check({ whole: true });
  }, PATIENCE);

  it('mostly generate something', () => {
    expect(generated.filter(({ metadata }) => metadata.ownerReferences).length).toBeGreaterThan(count);
  });

  it.each(Array.from({ length: count }, (_, index) => `set-${index}`))('%s generates what Argo CD does', (name) => {
    const { spec, status } = sets.find(({ metadata }) => metadata.name === name);
    const error = status.conditions.find((each: any) => each.type === 'ErrorOccurred' && each.status === 'True');
    const entries = entriesOf(report, name).map(({ name, outcome, changes, reason }) => ({
      name,
      outcome,
      changes,
      reason,
    }));
    const about = `${JSON.stringify(spec)} ${error?.message}`;
    if (error) return expect(entries, about).toMatchObject([{ name, outcome: 'invalid' }]);
    const own = generated.filter(({ metadata }) => metadata.ownerReferences?.[0].name === name);
    const byName = (a: any, b: any) => a.name.localeCompare(b.name);
    expect(entries.sort(byName), about).toEqual(
      own.map(({ metadata }) => ({ name: metadata.name, outcome: 'unchanged', changes: [] })).sort(byName),
    );
  });
});

function scalarsOf(value: unknown): string[] {
  if (typeof value === 'object' && value !== null) return Object.values(value).flatMap(scalarsOf);
  return value == null ? [] : [JSON.stringify(value)];
}
