/** Holds a forecast against what a deployment then does to a real API server. */
import { expect } from 'vitest';
import { refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import { Registry } from '../../../shared/apiserver/api/registry.ts';
import { formatPath } from '../../../shared/apiserver/fields/path.ts';
import { Snapshot } from '../../../shared/release/live/snapshot.ts';
import { differences } from '../../../shared/release/changes.ts';
import type { PlanOptions } from '../../../shared/release/options.ts';
import { plan } from '../../../shared/plan.ts';
import type { ObjectReport } from '../../../shared/release/report/report.ts';
import { KubeApiServer } from '../../support/kube-apiserver.ts';
import { manifestsOf, releasesOf, NOW, widgetDefinition } from '../../support/world.ts';

const DEFINITION = widgetDefinition();
const registry = new Registry([DEFINITION]);
let trials = 0;

/** With the Deployment controller, whose writes a forecast must see past. */
export async function startCluster() {
  const kube = await KubeApiServer.start({ controllers: ['deployment'] });
  await kube.kubectl(['create', '-f', '-'], JSON.stringify(DEFINITION));
  await kube.kubectl(['wait', '--for=condition=Established', 'crd', DEFINITION.metadata.name]);
  return kube;
}

export const typeOf = (object: any) => registry.byKind(object.apiVersion, object.kind)!;

/** One app in a namespace of its own. */
export class Trial {
  readonly namespace = `trial-${(trials += 1)}`;

  private constructor(readonly kube: KubeApiServer) {}

  static async start(kube: KubeApiServer) {
    const trial = new Trial(kube);
    await kube.request('POST', '/api/v1/namespaces', { body: { metadata: { name: trial.namespace } } });
    return trial;
  }

  kubectl(command: string, ...more: string[]) {
    return this.kube.kubectl(['-n', this.namespace, ...command.split(' '), ...more]);
  }

  /** Runs kubectl over these objects. A failure is a result. */
  send(command: string, items: any[]) {
    const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    return this.kube.run('kubectl', ['-n', this.namespace, ...command.split(' '), '-f', '-'], list);
  }

  pathOf(object: any) {
    const { group, apiVersion, plural } = typeOf(object);
    return `/${group ? 'apis' : 'api'}/${apiVersion}/namespaces/${this.namespace}/${plural}/${object.metadata.name}`;
  }

  async get(object: any): Promise<any> {
    const { status, body } = await this.kube.request('GET', this.pathOf(object));
    return status === 200 ? body : undefined;
  }

  /** Forecasts the change from `base` to `head`, deploys it, and expects the two to agree. Gives the forecast. */
  async verify(
    head: any[],
    base: any[],
    options: PlanOptions,
    deploy: () => Promise<{ status: number; stderr: string }>,
  ) {
    const objects = [...head, ...base];
    const before = await Promise.all(objects.map((object) => this.get(object)));
    const home = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: this.namespace } };
    const source = new Snapshot([DEFINITION, home, ...before.filter(Boolean)], {
      complete: true,
      takenAt: NOW,
      now: NOW,
    });
    const target = {
      options: { namespace: this.namespace, ...options },
      manifests: manifestsOf(head),
      base: manifestsOf(base),
    };
    const reports = (await plan({ now: NOW, ...releasesOf(target) }, source)).objects;

    const { status, stderr } = await deploy();
    const stopped = reports.filter(({ outcome }) => outcome === 'conflict' || outcome === 'invalid');
    expect({ failed: status !== 0, stderr }).toEqual({ failed: stopped.length > 0, stderr });
    for (const report of stopped) expectRefusal(report, stderr);
    // How far a failed deployment gets is the tool's own affair.
    for (const report of stopped.length > 0 ? stopped : reports) {
      const index = objects.findIndex(
        (object) => refOf(object).kind === report.kind && refOf(object).name === report.name,
      );
      expectEffect(report, before[index], await this.get(objects[index]));
    }
    return reports;
  }
}

function expectRefusal({ outcome, conflicts, reason }: ObjectReport, stderr: string) {
  if (outcome === 'invalid') {
    const [cause = reason] =
      /immutable|may not be specified|invalid ownership metadata|unknown field|not declared in schema/.exec(reason!) ??
      [];
    return expect(stderr).toContain(cause);
  }
  expect(stderr).toContain(`Apply failed with ${conflicts.length} conflict`);
  for (const { path, manager } of conflicts)
    for (const text of [path, `with "${manager}"`]) expect(stderr).toContain(text);
}

function expectEffect({ kind, outcome, changes, warnings }: ObjectReport, before: any, after: any) {
  if (outcome === 'skipped') return;
  expect([kind, before !== undefined, after !== undefined]).toEqual([kind, outcome !== 'create', outcome !== 'delete']);
  if (!before || !after) return;
  expect(after.metadata.uid !== before.metadata.uid).toBe(warnings.some(({ code }) => code === 'recreated'));
  const shown = (path: string, value: unknown) =>
    kind === 'Secret' && path.startsWith('.data') && value ? '(hidden)' : value;
  const happened = differences(before, after, typeOf(before).schema).map(({ path, from, to }) => {
    const text = formatPath(path);
    return [text, [shown(text, from), shown(text, to)]];
  });
  const forecast = outcome === 'conflict' ? [] : changes;
  expect(Object.fromEntries(forecast.map(({ path, from, to }) => [path, [from, to]]))).toEqual(
    Object.fromEntries(happened),
  );
}
