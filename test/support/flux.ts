/** A Flux repository and an in-memory cluster that deploys it. */
import { checkAgainst } from '../../action/commands/check.ts';
import { discover } from '../../action/releases/discover.ts';
import type { LiveSource } from '../../shared/release/live/live-source.ts';
import { refKey, refOf } from '../../shared/apiserver/meta/object-ref.ts';
import type { Release } from '../../shared/release/release.ts';
import type { Report } from '../../shared/release/report/report.ts';
import type { Files } from './origin.ts';
import { Repository } from './repository.ts';
import { core, sourcesOf, World, withMetadata } from './world.ts';

export const URL = 'https://git.example.test/team/fleet';

const API_VERSIONS: Record<string, string> = {
  Kustomization: 'kustomize.toolkit.fluxcd.io/v1',
  HelmRelease: 'helm.toolkit.fluxcd.io/v2',
  GitRepository: 'source.toolkit.fluxcd.io/v1',
  OCIRepository: 'source.toolkit.fluxcd.io/v1',
  ResourceSet: 'fluxcd.controlplane.io/v1',
  ArtifactGenerator: 'source.extensions.fluxcd.io/v1beta1',
};

export const fluxObject = (kind: string, name: string, spec: any, metadata = {}): any => ({
  apiVersion: API_VERSIONS[kind],
  kind,
  metadata: { name, namespace: 'default', ...metadata },
  spec: { interval: '1h', ...spec },
});
export const FLEET = { kind: 'GitRepository', name: 'fleet' };
export const gitRepository = (spec = {}, name = 'fleet') =>
  fluxObject('GitRepository', name, { url: URL, ref: { branch: 'main' }, ...spec });
export const kustomization = (name: string, spec = {}, metadata = {}) =>
  fluxObject(
    'Kustomization',
    name,
    { path: name, prune: true, sourceRef: FLEET, targetNamespace: 'default', ...spec },
    metadata,
  );

/** A CRD that accepts anything. */
export function looseDefinition(apiVersion: string, kind: string) {
  const [group, name] = apiVersion.split('/');
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name, served: true, storage: true, schema }],
    },
  };
}

/** Texts stay as they are, and objects become a YAML stream. */
export const filesOf = (files: Record<string, any>): Files =>
  Object.fromEntries(
    Object.entries(files).map(([path, content]) => [
      path,
      content === null || typeof content === 'string'
        ? content
        : [content]
            .flat()
            .map((object) => `${JSON.stringify(object)}\n`)
            .join('---\n'),
    ]),
  );

export function fluxWorld(...objects: any[]) {
  const world = new World();
  for (const [kind, apiVersion] of Object.entries(API_VERSIONS)) world.apply(looseDefinition(apiVersion, kind));
  for (const object of [core('Namespace', 'default'), ...objects]) world.apply(object, 'flux');
  return world;
}

/** The Kustomization `cluster` deploys the folder of that name. */
export class Fleet {
  readonly repository: Repository;
  readonly world: World;

  constructor(files: Record<string, any>, live: any[] = []) {
    this.repository = new Repository(filesOf(files));
    this.world = fluxWorld(gitRepository(), kustomization('cluster'), ...live);
  }

  /** Applies all that `main` renders. `settle` edits each object's text first, as only the real controller can. */
  async deploy(settle = (text: string) => text) {
    const { clusters } = await discover(
      { cwd: this.repository.folder, paths: [], repository: URL },
      sourcesOf(this.world.source),
    );
    const releases = clusters.flatMap(({ head }) => head);
    for (const release of releases) this.#apply(release, settle);
    for (const release of releases) this.#record(release);
    return this;
  }

  /** The report on a pull request with these files. It leaves `main` as it was. */
  async check(files: Record<string, any>, source: LiveSource = this.world.source): Promise<Report> {
    this.repository.write(filesOf(files));
    const selection = { cwd: this.repository.folder, paths: [], repository: URL, base: 'main', changedOnly: true };
    const { report } = await checkAgainst(sourcesOf(source), selection);
    this.repository.git('add', '--all');
    this.repository.git('reset', '--quiet', '--hard');
    return report;
  }

  #apply({ id, options, manifests, failure }: Release, settle: (text: string) => string) {
    if (failure) throw new Error(`${id.name}: ${failure.reason}`);
    for (const { object, helm } of manifests) {
      const settled = JSON.parse(settle(JSON.stringify(object)));
      const annotations = {
        'meta.helm.sh/release-name': options.flux!.releaseName,
        'meta.helm.sh/release-namespace': options.namespace,
      };
      const marks = helm?.role === 'member' ? { labels: { 'app.kubernetes.io/managed-by': 'Helm' }, annotations } : {};
      this.world.apply(withMetadata(settled, marks), `${options.flux!.controller}-controller`, true);
    }
  }

  #record({ id, options, manifests, definitions = [] }: Release) {
    const entries = [...manifests, ...definitions].map(({ object }) => {
      const { group, kind, namespace, name } = refOf(object);
      return {
        id: [namespace || options.namespace, name, group, kind].join('_'),
        v: (object.apiVersion as string).replace(/.*\//, ''),
      };
    });
    const history = [
      { version: 1, name: options.flux?.releaseName, namespace: options.namespace, chartVersion: '1.0.0' },
    ];
    const status = {
      inventory: { entries },
      ...(id.kind === 'HelmRelease' && { history, storageNamespace: id.namespace }),
    };
    const key = refKey({ ...id, group: API_VERSIONS[id.kind]!.split('/')[0]! });
    this.world.objects.set(key, { ...this.world.objects.get(key), status: JSON.parse(JSON.stringify(status)) });
  }
}

/** Each entry that is not `unchanged`, with the values that an update brings. Flux's own objects are left out unless they fail. */
export const effectsOf = ({ objects }: Report) =>
  objects
    .filter(
      ({ outcome, apiVersion }) =>
        outcome !== 'unchanged' && !(apiVersion.includes('fluxcd.io') && outcome !== 'invalid'),
    )
    .map(({ outcome, kind, name, changes }) =>
      [outcome, kind, name, ...(outcome === 'update' ? changes.map(({ to }) => JSON.stringify(to)) : [])]
        .join(' ')
        .trim(),
    );
