/** A small repository that Argo CD deploys, and the check of a change to it against a dump. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { check } from '../../action/commands/check.ts';
import type { Report } from '../../shared/release/report/report.ts';
import { application, argoObject, asFiles, IN_CLUSTER, settings } from './argocd.ts';
import { scratchFolder } from './cli.ts';
import { Repository } from './repository.ts';

export const URL = 'https://git.example/shop/deploy.git';
export const at = (path: string, more = {}) => ({ source: { repoURL: 'git@git.example:Shop/deploy', path, ...more } });
export const HOME = { server: IN_CLUSTER, namespace: 'default' };
export const AUTOMATED = { destination: HOME, syncPolicy: { automated: { prune: true } } };
export const web = (more = {}, metadata = {}) =>
  application('web', { ...at('apps/web'), ...AUTOMATED, ...more }, metadata);
export const root = application('root', { ...at('root'), ...AUTOMATED });
export const SYNCED = {
  manager: 'argocd-controller',
  operation: 'Update',
  apiVersion: 'v1',
  fieldsType: 'FieldsV1',
  fieldsV1: { 'f:data': {} },
};
export const stored = (object: any) => ({
  ...object,
  metadata: { namespace: 'default', uid: 'u', managedFields: [SYNCED], ...object.metadata },
});
export const set = (generator: object, name = '{{path.basename}}', more = {}) =>
  argoObject('ApplicationSet', 'apps', {
    generators: [generator],
    template: { metadata: { name }, spec: { project: 'default', ...at('{{path}}'), ...AUTOMATED } },
    ...more,
  });
export const FOLDERS = { git: { repoURL: URL, revision: 'HEAD', directories: [{ path: 'apps/*' }] } };
const FILES = { 'apps/web/a.json': settings('a'), 'apps/web/b.json': settings('b') };
export const EDIT = { 'apps/web/a.json': settings('a', { a: 'c' }) };
export const INSTALLED = [
  ...['Application', 'ApplicationSet', 'AppProject'].map((kind) => ({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${kind.toLowerCase()}s.argoproj.io` },
    spec: {
      group: 'argoproj.io',
      scope: 'Namespaced',
      names: { kind, plural: `${kind.toLowerCase()}s` },
      versions: [
        {
          name: 'v1alpha1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
        },
      ],
    },
  })),
  { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'argocd' } },
];
export const DEPLOYED = [settings('a'), settings('b')].map(stored);

export function proposing(base: object, change: object) {
  const repository = new Repository(asFiles({ ...FILES, ...base }));
  repository.git('remote', 'add', 'origin', URL);
  return repository.write(asFiles({ ...change })).folder;
}

export function forecast(objects: object[], change: object, base: object = {}) {
  return forecastIn(proposing(base, change), objects);
}

export async function forecastIn(cwd: string, objects: object[]) {
  const live = join(scratchFolder(), 'live.json');
  writeFileSync(
    live,
    JSON.stringify({ kind: 'List', apiVersion: 'v1', items: [...INSTALLED, ...DEPLOYED, ...objects.map(stored)] }),
  );
  return (await check({ cwd, paths: [], base: 'main', changedOnly: true, live, complete: true })).report;
}

export const effects = ({ objects }: Report) =>
  objects
    .filter(({ outcome }) => outcome !== 'unchanged')
    .map(({ outcome, name }) => `${outcome} ${name}`)
    .sort();
