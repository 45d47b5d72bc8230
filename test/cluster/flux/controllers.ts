/**
 * Stands in for Flux's controllers, for a first deployment. Each object comes from `flux build` or Helm, and nothing
 * from Fieldgate. Only the order, the releases' names, the charts' versions and the status are worked out here.
 */
import { copyFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { run, scratchFolder } from '../../support/cli.ts';
import { filesOf, fluxObject } from '../../support/flux.ts';
import { writeFiles } from '../../support/origin.ts';
import type { Repository } from '../../support/repository.ts';
import { type Artifact, checkOut, digestOf, generate, pull } from './artifacts.ts';
import { type FluxCluster, objectsIn } from './cluster.ts';

/** What only a real installation has at hand. */
export interface Givens {
  /** By the name of a source that cannot be fetched: the folder of `main` that it holds. */
  readonly uploaded?: Record<string, string>;
  /** By the name of an encrypted Secret: its values. */
  readonly decrypted?: Record<string, Record<string, string>>;
}

const NOW = '2026-01-01T00:00:00Z';

export const readiness = (status: 'True' | 'False') => ({
  conditions: [{ type: 'Ready', status, reason: 'Reconciled', message: '', lastTransitionTime: NOW }],
});

const inventoryOf = (objects: any[]) => ({
  entries: objects.map(({ apiVersion, kind, metadata }) => {
    const [v, group = ''] = apiVersion.split('/').reverse();
    return { id: `${metadata.namespace}_${metadata.name}_${group}_${kind}`, v };
  }),
});

/** A Helm plugin that passes what is rendered through `kubectl label`. */
const LABELLER = {
  apiVersion: 'v1',
  type: 'postrenderer/v1',
  name: 'label',
  version: '1.0.0',
  runtime: 'subprocess',
  runtimeConfig: { platformCommand: [{ command: 'sh', args: ['label.sh'] }] },
};
/** kubectl prints the objects with no line between them. */
const LABEL = `kubectl label --local -f- -oyaml "$@" | awk '/^apiVersion:/ { print "---" } { print }'`;

export class Controllers {
  readonly #cluster: FluxCluster;
  readonly #repository: Repository;
  readonly #givens: Givens;

  constructor(cluster: FluxCluster, repository: Repository, givens: Givens) {
    this.#cluster = cluster;
    this.#repository = repository;
    this.#givens = givens;
  }

  /** Deploys each Kustomization, parents first, and then each HelmRelease. */
  async reconcile() {
    const waiting = async (kind: string) =>
      (await this.#cluster.list(fluxObject(kind, '', {}).apiVersion, kind)).filter(({ status }) => !status?.conditions);
    for (let found = await waiting('Kustomization'); found.length > 0; found = await waiting('Kustomization')) {
      for (const object of found) await this.#build(object);
    }
    for (const object of await waiting('HelmRelease')) await this.#install(object);
  }

  async #build(object: any) {
    const { name, namespace } = object.metadata;
    const { folder, revision } = await this.#fetch(object.spec.sourceRef);
    const path = join(folder, object.spec.path);
    const built = objectsIn(
      await this.#cluster.run('flux', 'build', 'kustomization', name, '-n', namespace, '--path', path),
    );
    for (const each of built) {
      await this.#cluster.apply(each.kind === 'Secret' ? this.#opened(each) : each, 'kustomize-controller');
    }
    await this.#finish(object, 'kustomize-controller', {
      inventory: inventoryOf(built),
      lastAppliedRevision: revision,
    });
  }

  /** kustomize-controller decrypts a Secret, and moves its `stringData` into `data`. */
  #opened({ stringData = {}, data, sops: _, ...secret }: any) {
    const values = Object.entries<string>(this.#givens.decrypted?.[secret.metadata.name] ?? stringData);
    return { ...secret, data: { ...data, ...Object.fromEntries(values.map(([key, text]) => [key, btoa(text)])) } };
  }

  async #install(object: any) {
    const { name, namespace } = object.metadata;
    const { chart, ociDigest } = await this.#package(object.spec);
    const home = scratchFolder();
    const values = await this.#cluster.run('flux', 'debug', 'helmrelease', name, '-n', namespace, '--show-values');
    writeFiles(home, filesOf({ 'values.yaml': values, 'plugins/label/plugin.yaml': LABELLER, 'label.sh': LABEL }));
    const flags = [
      `--namespace=${namespace}`,
      '--values=values.yaml',
      '--post-renderer=label',
      `--post-renderer-args=helm.toolkit.fluxcd.io/name=${name}`,
      `--post-renderer-args=helm.toolkit.fluxcd.io/namespace=${namespace}`,
      '--output=json',
    ];
    const { status, stdout, stderr } = await run(
      'helm',
      ['install', object.spec.releaseName ?? name, chart, ...flags],
      {
        cwd: home,
        env: { ...this.#cluster.kube.env, HELM_PLUGINS: join(home, 'plugins') },
      },
    );
    expect(status, stderr).toBe(0);

    const release = JSON.parse(stdout);
    const members = await Promise.all(objectsIn(release.manifest).map((each) => this.#cluster.get(each)));
    for (const member of members) await this.#renameManager(member);
    const revision = {
      name: release.name,
      namespace,
      version: release.version,
      status: release.info.status,
      chartName: release.chart.metadata.name,
      chartVersion: release.chart.metadata.version,
      ociDigest,
      digest: digestOf(stdout),
      configDigest: digestOf(values),
      firstDeployed: NOW,
      lastDeployed: NOW,
    };
    const record = { inventory: inventoryOf(members), history: [revision], storageNamespace: namespace };
    await this.#finish(object, 'helm-controller', record);
  }

  /** Helm's command line cannot be told to write under another name. */
  #renameManager(object: any) {
    const managedFields = object.metadata.managedFields.map((entry: any) => ({ ...entry, manager: 'helm-controller' }));
    return this.#cluster.patch(object, { metadata: { managedFields } }, 'helm-controller');
  }

  /** The chart as Flux hands it to Helm: with the values file that replaces its own, and a version that tells of its source. */
  async #package({ chartRef, chart: template }: any) {
    const { chart: path, sourceRef = chartRef, valuesFiles = [], reconcileStrategy } = template?.spec ?? {};
    const { folder, revision } = await this.#fetch(sourceRef);
    const unpacked = join(folder, path ?? readdirSync(folder)[0]);
    expect(valuesFiles.length, 'No command merges values files as Flux does').toBeLessThan(2);
    for (const file of valuesFiles) copyFileSync(join(folder, file), join(unpacked, 'values.yaml'));

    const digest = revision.split('@')[1]!;
    const marks = [
      ...(chartRef || reconcileStrategy === 'Revision' ? [digest.split(':')[1]!.slice(0, 12)] : []),
      // The generation of a new HelmChart.
      ...(valuesFiles.length > 0 ? ['1'] : []),
    ];
    if (marks.length === 0) return { chart: unpacked };
    const [{ version }] = objectsIn(await this.#cluster.run('helm', 'show', 'chart', unpacked));
    const into = scratchFolder();
    const marked = `${version.replace(/^v/, '')}+${marks.join('.')}`;
    await this.#cluster.run('helm', 'package', unpacked, '--version', marked, '--destination', into);
    return { chart: join(into, readdirSync(into)[0]!), ociDigest: chartRef && digest };
  }

  async #fetch({ kind, name }: any): Promise<Artifact> {
    if (kind === 'ExternalArtifact') return this.#generated(name);
    const source = await this.#cluster.get(fluxObject(kind, name, {}));
    const artifact = await this.#download(source);
    const { revision } = artifact;
    const stored = { path: `${name}.tar.gz`, url: `http://source-controller.invalid/${name}.tar.gz` };
    await this.#finish(source, 'source-controller', {
      artifact: { ...stored, revision, digest: digestOf(revision), lastUpdateTime: NOW },
    });
    return artifact;
  }

  async #download({ kind, metadata, spec }: any): Promise<Artifact> {
    if (kind === 'GitRepository') return checkOut(this.#repository.folder, spec.ref);
    const path = this.#givens.uploaded?.[metadata.name];
    if (path === undefined) return pull(spec);
    const { folder, revision } = checkOut(this.#repository.folder, { branch: 'main' });
    return { folder: join(folder, path), revision: `latest@${digestOf(revision)}` };
  }

  async #generated(name: string) {
    const [{ spec }] = await this.#cluster.list('source.extensions.fluxcd.io/v1beta1', 'ArtifactGenerator');
    return generate(await this.#fetch(spec.sources[0]), spec.artifacts.find((each: any) => each.name === name).copy);
  }

  #finish(object: any, manager: string, status: object) {
    const observed = { observedGeneration: object.metadata.generation, ...readiness('True') };
    return this.#cluster.setStatus(object, { ...observed, ...status }, manager);
  }
}
