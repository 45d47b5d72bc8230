import { parseAllDocuments } from 'yaml';
import { looseDefinition } from '../../support/flux.ts';
import { KubeApiServer } from '../../support/kube-apiserver.ts';

const MERGE_PATCH = 'application/merge-patch+json';

export const objectsIn = (yaml: string): any[] => parseAllDocuments(yaml).flatMap((document) => document.toJS() ?? []);

/** A real API server with Flux's own CRDs and namespace, and none of its controllers. */
export class FluxCluster {
  readonly kube: KubeApiServer;
  /** The collections that `clear` empties. Helm keeps its records in the first. */
  readonly #used = new Set(['/api/v1/namespaces/default/secrets']);

  private constructor(kube: KubeApiServer) {
    this.kube = kube;
  }

  static async start() {
    const cluster = new FluxCluster(await KubeApiServer.start());
    try {
      const installed = objectsIn(
        await cluster.run('flux', 'install', '--export', '--components-extra=source-watcher'),
      );
      const items = [
        ...installed.filter(({ kind }) => kind === 'CustomResourceDefinition' || kind === 'Namespace'),
        looseDefinition('fluxcd.controlplane.io/v1', 'ResourceSet'),
      ];
      await cluster.kube.kubectl(['create', '-f-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
      await cluster.kube.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
      return cluster;
    } catch (error) {
      await cluster.kube.stop();
      throw error;
    }
  }

  /** Gives a tool's output, or throws if it fails. */
  async run(tool: string, ...args: string[]) {
    const { status, stdout, stderr } = await this.kube.run(tool, args);
    if (status !== 0) throw new Error(`${tool} ${args.join(' ')} failed: ${stderr}`);
    return stdout;
  }

  async get(object: any) {
    return this.#send('GET', await this.#pathOf(object));
  }

  async list(apiVersion: string, kind: string): Promise<any[]> {
    const { root, resource } = await this.#resourceOf({ apiVersion, kind });
    return (await this.#send('GET', `${root}/${resource.name}`)).items;
  }

  async apply(object: any, manager: string) {
    await this.#send('PATCH', `${await this.#pathOf(object)}?fieldManager=${manager}&force=true`, object);
  }

  async patch(object: any, body: object, manager: string) {
    await this.#send('PATCH', `${await this.#pathOf(object)}?fieldManager=${manager}`, body, MERGE_PATCH);
  }

  /** Replaces the whole status. */
  async setStatus(object: any, status: object, manager: string) {
    const path = `${await this.#pathOf(object)}/status?fieldManager=${manager}`;
    await this.#send('PUT', path, { ...(await this.get(object)), status });
  }

  /** Deletes the namespaced objects that tests wrote. No controller is there to take finalizers away. */
  async clear() {
    for (const collection of this.#used) {
      for (const { metadata } of (await this.#send('GET', collection)).items) {
        const path = `${collection}/${metadata.name}`;
        if (metadata.finalizers) await this.#send('PATCH', path, { metadata: { finalizers: null } }, MERGE_PATCH);
        await this.#send('DELETE', path);
      }
    }
  }

  async #resourceOf({ apiVersion, kind }: any) {
    const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    const { resources } = await this.#send('GET', root);
    return { root, resource: resources.find((each: any) => each.kind === kind && !each.name.includes('/')) };
  }

  async #pathOf(object: any) {
    const { name, namespace = 'default' } = object.metadata;
    const { root, resource } = await this.#resourceOf(object);
    if (!resource.namespaced) throw new Error(`${object.kind} ${name} has no namespace, and would outlast its test.`);
    const collection = `${root}/namespaces/${namespace}/${resource.name}`;
    this.#used.add(collection);
    return `${collection}/${name}`;
  }

  async #send(method: string, path: string, body?: any, contentType?: string): Promise<any> {
    const { status, text } = await this.kube.request(method, path, { body, contentType });
    if (status >= 300) throw new Error(`${method} ${path} failed: ${text}`);
    return JSON.parse(text);
  }
}
