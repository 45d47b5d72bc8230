import { expect, onTestFinished } from 'vitest';
import { readManifests } from '../../shared/release/manifest/read-manifests.ts';
import { run } from '../support/cli.ts';
import { gitRepository, kustomization, URL } from '../support/flux.ts';
import { findTool, KubeApiServer } from '../support/kube-apiserver.ts';
import { Repository } from '../support/repository.ts';
import { asYaml, many } from './fleet.ts';

function app(index: number, tag: string) {
  const metadata = { name: `shop-${index}` };
  const labels = { shop: String(index) };
  const template = {
    metadata: { labels },
    spec: { containers: [{ name: 'server', image: `shop.example/server:${tag}` }] },
  };
  return [
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { currency: 'EUR' } },
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: { selector: { matchLabels: labels }, template } },
  ];
}

const component = (owner: string) => ({
  apiVersion: 'kustomize.config.k8s.io/v1alpha1',
  kind: 'Component',
  commonAnnotations: { owner },
});

const filesOf = (files: Record<string, object>) =>
  Object.fromEntries(Object.entries(files).map(([path, objects]) => [path, asYaml([objects].flat())]));

/** A Flux repository whose apps each have a Kustomization and share one component, and the cluster that it is deployed to. */
export class Monorepo {
  readonly #repository: Repository;

  private constructor(
    readonly kube: KubeApiServer,
    apps: number,
  ) {
    const files = many(apps, (index) => ({
      [`root/shop-${index}.yaml`]: kustomization(`shop-${index}`, { path: `shops/${index}` }),
      [`shops/${index}/kustomization.yaml`]: { resources: ['shop.yaml'], components: ['../../owner'] },
      [`shops/${index}/shop.yaml`]: app(index, '1.0'),
    }));
    const common = {
      'root/fleet.yaml': gitRepository(),
      'root/root.yaml': kustomization('root'),
      'owner/kustomization.yaml': component('retail'),
    };
    this.#repository = new Repository(filesOf(Object.assign(common, ...files)));
    this.#repository.git('remote', 'add', 'origin', URL);
  }

  static async deploy(apps: number) {
    const kube = await KubeApiServer.start();
    onTestFinished(() => kube.stop());
    const monorepo = new Monorepo(kube, apps);
    const apply = (text: string) =>
      kube.kubectl(['apply', '--server-side', '--field-manager=kustomize-controller', '-f', '-'], text);
    const { manifests } = readManifests((await kube.run('flux', ['install', '--export'])).stdout);
    await apply(
      asYaml(manifests.map(({ object }) => object).filter(({ kind }) => kind === 'CustomResourceDefinition')),
    );
    await kube.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
    await apply(asYaml([kustomization('root')]));
    // Flux builds only the children that are live, so the second pass brings the apps.
    for (const flags of [[], monorepo.#recursive]) {
      const { status, stdout, stderr } = await monorepo.#flux('build', ...flags);
      expect(status, stderr).toBe(0);
      await apply(stdout);
    }
    return monorepo;
  }

  get folder() {
    return this.#repository.folder;
  }

  /** The branch then differs from `main` in one app's image, or in the component that all use. */
  change(what: 'one' | 'all') {
    this.#repository.git('reset', '--quiet', '--hard', 'main');
    const files =
      what === 'one' ? { 'shops/7/shop.yaml': app(7, '2.0') } : { 'owner/kustomization.yaml': component('web') };
    this.#repository.commit(filesOf(files));
  }

  diff() {
    return this.#flux('diff', ...this.#recursive, '--progress-bar=false');
  }

  get #recursive() {
    return ['--recursive', '--local-sources', 'GitRepository/default/fleet=.'];
  }

  #flux(verb: string, ...flags: string[]) {
    const args = [verb, 'kustomization', 'root', '--namespace', 'default', '--path', 'root', ...flags];
    return run(findTool('flux'), args, { cwd: this.folder, env: { KUBECONFIG: this.kube.kubeconfig } });
  }
}
