/** A repository, a cluster, and real Argo CD deploying the one to the other. */
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { check } from '../../../action/commands/check.ts';
import { drift } from '../../../action/commands/drift.ts';
import { ArgoCd } from '../../../scripts/cluster/argocd.ts';
import { KubeApiServer } from '../../support/kube-apiserver.ts';
import { type Files, gitIn, writeFiles } from '../../support/origin.ts';

const API = '/apis/argoproj.io/v1alpha1/namespaces/argocd';
const WATCHED = [
  '/api/v1/configmaps',
  '/api/v1/namespaces',
  '/apis/apps/v1/deployments',
  '/apis/apiextensions.k8s.io/v1/customresourcedefinitions',
  '/apis/rbac.authorization.k8s.io/v1/clusterroles',
];

export class Site {
  readonly folder: string;
  readonly url: string;

  private constructor(
    readonly kube: KubeApiServer,
    readonly argo: ArgoCd,
  ) {
    this.folder = join(kube.folder, 'repository');
    this.url = `file://${this.folder}`;
    mkdirSync(this.folder);
    gitIn(this.folder, 'init', '--quiet', '--initial-branch=main');
    gitIn(this.folder, 'remote', 'add', 'origin', this.url);
  }

  static async start() {
    const kube = await KubeApiServer.start({ controllers: ['garbagecollector'] });
    try {
      return new Site(kube, await ArgoCd.start(kube));
    } catch (error) {
      await kube.stop();
      throw error;
    }
  }

  async stop() {
    await this.argo.stop();
    await this.kube.stop();
  }

  async commit(files: Files) {
    writeFiles(this.folder, files);
    gitIn(this.folder, 'add', '--all');
    gitIn(this.folder, 'commit', '--quiet', '--allow-empty', '--message=Change');
    // The repo server remembers a branch's commit for a second.
    await sleep(1100);
  }

  create(...items: object[]) {
    return this.kube.kubectl(['create', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  }

  /** Of the files on disk against `main`, or with `whole` of every release. */
  async check({ whole = false } = {}) {
    const change = whole ? {} : { base: 'main', changedOnly: true };
    return (await check({ cwd: this.folder, paths: [], kubeconfig: this.kube.kubeconfig, ...change })).report;
  }

  async drift() {
    return (await drift({ cwd: this.folder, paths: [], kubeconfig: this.kube.kubeconfig })).report;
  }

  async list(plural: 'applications' | 'applicationsets') {
    return (await this.kube.request('GET', `${API}/${plural}`)).body.items as any[];
  }

  patch(name: string, body: any) {
    return this.kube.request('PATCH', `${API}/applications/${name}`, {
      body,
      contentType: 'application/merge-patch+json',
    });
  }

  startSync({ metadata, spec }: any) {
    const sync = { prune: true, syncOptions: spec.syncPolicy?.syncOptions };
    return this.patch(metadata.name, { status: { operationState: null }, operation: { sync } });
  }

  /** Waits until an Application's status holds a text. */
  untilSays(name: string, text: string) {
    return this.argo.until(`${name} to say "${text}"`, async () =>
      JSON.stringify((await this.kube.request('GET', `${API}/applications/${name}`)).body.status ?? {}).includes(text),
    );
  }

  /** Syncs these Applications as a person would, with pruning. Gives why each failed, if it did. */
  async sync(isChosen: (name: string) => boolean) {
    const chosen = async () => (await this.list('applications')).filter(({ metadata }) => isChosen(metadata.name));
    for (const each of await chosen()) await this.startSync(each);
    const done = await this.argo.until('the syncs', async () => {
      const all = await chosen();
      const isOver = ({ operation, status, metadata }: any) =>
        !operation && !metadata.deletionTimestamp && status?.operationState?.finishedAt;
      return all.every(isOver) && all;
    });
    return new Map<string, string | undefined>(
      done.map(({ metadata, status: { operationState } }) => [
        metadata.name,
        operationState.phase === 'Succeeded'
          ? undefined
          : [operationState, ...(operationState.syncResult?.resources ?? [])].map(({ message }) => message).join('\n'),
      ]),
    );
  }

  /** The objects that the tests deploy, by `Kind namespace/name`. */
  async snapshot() {
    const objects = new Map<string, any>();
    for (const path of WATCHED) {
      const { kind, items } = (await this.kube.request('GET', path)).body as any;
      for (const { status: _, metadata, ...rest } of items) {
        const { name, namespace, uid, labels, deletionTimestamp } = metadata;
        const { 'kubectl.kubernetes.io/last-applied-configuration': __, ...annotations } = metadata.annotations ?? {};
        const key = keyOf({ kind: kind.slice(0, -'List'.length), namespace, name });
        if (!deletionTimestamp) objects.set(key, { ...rest, metadata: { uid, labels, annotations } });
      }
    }
    return objects;
  }
}

export const keyOf = ({ kind, namespace = '', name }: { kind: string; namespace?: string; name: string }) =>
  `${kind} ${namespace}/${name}`;
