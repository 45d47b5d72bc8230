/** A repository that Argo CD or Flux deploys to clusters in memory, which a check reads as it would a Worker's mirrors. */
import { checkAgainst } from '../../action/commands/check.ts';
import type { LiveSource } from '../../shared/release/live/live-source.ts';
import { Snapshot } from '../../shared/release/live/snapshot.ts';
import { application, IN_CLUSTER } from './argocd.ts';
import { filesOf, looseDefinition, URL } from './flux.ts';
import { Repository } from './repository.ts';
import { core, NOW } from './world.ts';

export const INSTALLED = [
  ...['Application', 'ApplicationSet'].map((kind) => looseDefinition('argoproj.io/v1alpha1', kind)),
  looseDefinition('kustomize.toolkit.fluxcd.io/v1', 'Kustomization'),
  ...['GitRepository', 'OCIRepository'].map((kind) => looseDefinition('source.toolkit.fluxcd.io/v1', kind)),
  core('Namespace', 'argocd'),
];

export const app = (name: string, source: object, destination: object = { server: IN_CLUSTER }) =>
  application(name, {
    source: { repoURL: URL, targetRevision: 'main', ...source },
    destination: { ...destination, namespace: 'default' },
  });

export const snapshotOf = (objects: any[], complete = true) =>
  new Snapshot([...INSTALLED, ...objects], { complete, takenAt: NOW, now: NOW });

export function shop(files: Record<string, any>, change: Record<string, any>) {
  const repository = new Repository(filesOf(files));
  repository.git('remote', 'add', 'origin', URL);
  return repository.commit(filesOf(change));
}

export async function checkOn({ folder }: Repository, mirrors: Record<string, LiveSource>, options: any = {}) {
  const live = {
    open: async (name = '') => mirrors[name] ?? new Snapshot([], { complete: false, takenAt: NOW, now: NOW }),
    mirrors: async () => ({ clusters: Object.keys(mirrors).map((name) => ({ name })), hidesSome: options.hidesSome }),
  };
  const server = 'https://fieldgate.example';
  return (await checkAgainst(live, { cwd: folder, paths: [], base: 'main', changedOnly: true, server, ...options }))
    .report;
}

export const outcomesOf = ({ objects }) =>
  objects.map(({ outcome, kind, name, file }) => `${outcome} ${kind ? `${kind} ${name}` : file}`).sort();
