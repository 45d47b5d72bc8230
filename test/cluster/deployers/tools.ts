/** Each deployer as a function: the real tool where it can run here, and otherwise the requests that it sends. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ARGO_MARKS, FLUX_MARKS } from '../../support/deployer-marks.ts';
import { withMetadata } from '../../support/world.ts';
import type { Trial } from './trial.ts';

export type Tool = (trial: Trial, objects: any[], base?: any[]) => Promise<{ status: number; stderr: string }>;

export const kubectl =
  (flags = ''): Tool =>
  (trial, objects) =>
    trial.send(`apply ${flags}`.trim(), objects);

export const helm =
  (...flags: string[]): Tool =>
  ({ kube, namespace }, objects) => {
    const chart = join(kube.folder, namespace);
    mkdirSync(join(chart, 'templates'), { recursive: true });
    writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: shop\nversion: 1.0.0\n');
    writeFileSync(
      join(chart, 'templates', 'all.yaml'),
      objects.map((object) => `---\n${JSON.stringify(object, null, 1)}\n`).join(''),
    );
    return kube.run('helm', ['upgrade', '--install', 'shop', chart, '--namespace', namespace, ...flags]);
  };

/** Argo CD runs kubectl's own code under its manager name. */
export const argocd =
  (command: string): Tool =>
  async (trial, objects, base) => {
    await prune(trial, objects, base);
    return trial.send(
      `${command} --field-manager=argocd-controller`,
      objects.map((object) => withMetadata(object, ARGO_MARKS)),
    );
  };

/** A dry run, the patch that takes over kubectl's entries, and a forced apply. */
export const kustomizeController: Tool = async (trial, objects, base) => {
  for (const object of objects) {
    const path = trial.pathOf(object);
    const apply = (query = '') =>
      trial.kube.request('PATCH', `${path}?fieldManager=kustomize-controller&force=true${query}`, {
        body: asFluxSends(object),
      });
    const dryRun = await apply('&dryRun=All');
    if (dryRun.status >= 400) return { status: 1, stderr: dryRun.text };
    const live = await trial.get(object);
    if (live)
      await trial.kube.request('PATCH', `${path}?fieldManager=kustomize-controller`, {
        body: cleanup(live),
        contentType: 'application/json-patch+json',
      });
    const applied = await apply();
    if (applied.status >= 400) return { status: 1, stderr: applied.text };
  }
  await prune(trial, objects, base);
  return { status: 0, stderr: '' };
};

function asFluxSends({ stringData, ...object }: any) {
  const data =
    stringData && Object.fromEntries(Object.entries<string>(stringData).map(([key, text]) => [key, btoa(text)]));
  return withMetadata({ ...object, ...(data && { data }) }, FLUX_MARKS);
}

function cleanup({ metadata: { managedFields, annotations } }: any) {
  const isFlux = (entry: any) =>
    entry.manager === 'kustomize-controller' || (entry.manager.startsWith('kubectl') && !entry.subresource);
  const merged = managedFields.filter(isFlux).reduce((all: any, entry: any) => unite(all, entry.fieldsV1), {});
  const own = { ...managedFields.find(isFlux), manager: 'kustomize-controller', operation: 'Apply', fieldsV1: merged };
  const hasLastApplied = annotations?.['kubectl.kubernetes.io/last-applied-configuration'];
  return [
    {
      op: 'replace',
      path: '/metadata/managedFields',
      value: [own, ...managedFields.filter((entry: any) => !isFlux(entry))],
    },
    ...(hasLastApplied
      ? [{ op: 'remove', path: '/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration' }]
      : []),
  ];
}

function unite(a: any = {}, b: any = {}): any {
  return Object.fromEntries(Object.keys({ ...a, ...b }).map((key) => [key, unite(a[key], b[key])]));
}

async function prune(trial: Trial, objects: any[], base: any[] = []) {
  const kept = objects.map((object) => trial.pathOf(object));
  for (const path of base.map((object) => trial.pathOf(object)))
    if (!kept.includes(path)) await trial.kube.request('DELETE', path);
}
