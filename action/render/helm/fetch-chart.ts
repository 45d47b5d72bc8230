import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import { type JsonObject, objectIn, stringIn } from '../../../shared/value/json.ts';
import { parseYamlValue, YamlSyntaxError } from '../../../shared/value/yaml/read.ts';
import { CannotRender } from '../../system/files/cannot-render.ts';
import type { RenderContext, RenderState } from '../renderer.ts';
import { unpackChart } from './chart-archive.ts';
import { digestOf } from './chart-cache.ts';
import { fromRegistry } from './chart-registry.ts';
import { ChartRepository, runnersRepositories } from './chart-repository.ts';
import { ALIAS, CHART_FILE, versionIn } from './chart.ts';
import { Downloader } from './downloader.ts';
import type { RemoteChart } from './request.ts';

export interface FetchedChart {
  readonly name: string;
  /** As its Chart.yaml has it. */
  readonly version: string;
  /** Of the manifest in a registry, and otherwise of the archive. */
  readonly digest: string;
  readonly archive: Buffer;
  readonly files: ReadonlyMap<string, Buffer>;
}

export const CHART_NAME = /^\w[\w.-]*$/;
/** A registry may keep a chart some folders deep. */
const CHART_PATH = /^\w[\w.-]*(?:\/\w[\w.-]*)*$/;

/** Throws CannotRender for a source that is not trusted or not in reach. `file`: the path that names the chart. */
export async function fetchChart(chart: RemoteChart, context: RenderContext, file?: string): Promise<FetchedChart> {
  try {
    const { name, version, digest } = chart;
    const repository = (await withoutAlias(chart.repository, context)).replace(/\/+$/, '');
    const isRegistry = repository.startsWith('oci://');
    if (name === undefined ? !isRegistry : !CHART_PATH.test(name))
      throw new ManifestError('the chart has no valid name');
    if (digest !== undefined && !/^sha256:[\da-f]{64}$/.test(digest))
      throw new ManifestError("the chart's digest is not valid");
    const address = isRegistry && name ? `${repository}/${name}` : repository;
    await context.trust.requireChart(address, file === undefined ? undefined : context.tree);
    // Base and head thereby get the same version of a range.
    const key = ['chart', address, name, version, chart.isTag, digest].join(' ');
    return await context.once(key, () => download(address, chart, context));
  } catch (error) {
    if (!(error instanceof ManifestError) || file === undefined) throw error;
    const parts = [error.problem, context.tree.nameOf(file), undefined] as const;
    throw error instanceof CannotRender ? new CannotRender(...parts, error.untrusted) : new ManifestError(...parts);
  }
}

/** A dependency may name a repository as Argo CD or the runner's Helm knows it. */
async function withoutAlias(repository: string, { once, trust }: RenderState): Promise<string> {
  const alias = ALIAS.exec(repository)?.[1];
  if (alias === undefined) return repository;
  const registered = (await trust.registered()).find(({ name }) => name === alias);
  if (registered) return registered.url;
  const known = await once('helm repositories', runnersRepositories);
  const url = stringIn(
    known.find(({ name }) => name === alias),
    'url',
  );
  if (url === undefined)
    throw new CannotRender(
      `no repository is called "${alias}": let the check read Argo CD's Secrets, or run helm repo add first`,
    );
  return url;
}

async function download(address: string, chart: RemoteChart, { once }: RenderState): Promise<FetchedChart> {
  const { name = '', version = '' } = chart;
  const downloader = new Downloader(address.startsWith('oci://') ? address : `${name} from ${address}`);
  try {
    if (address.startsWith('oci://')) {
      const { archive, digest } = await fromRegistry(address, chart, downloader);
      return await opened(archive, digest);
    }
    const repository = new ChartRepository(address, await once('helm repositories', runnersRepositories), downloader);
    const index = once(`index ${address}`, () => repository.index());
    return await opened(await repository.archive(name, version, await index));
  } finally {
    downloader.remove();
  }
}

async function opened(archive: Buffer, digest = digestOf(archive)): Promise<FetchedChart> {
  const files = await unpackChart(archive);
  const metadata = metadataIn(files?.get(CHART_FILE));
  if (!files || !metadata) throw new CannotRender('what was fetched is not a packaged chart that can be read');
  return { name: stringIn(metadata, 'name') ?? '', version: versionIn(metadata) ?? '', digest, archive, files };
}

function metadataIn(file: Buffer | undefined): JsonObject | undefined {
  try {
    return objectIn(parseYamlValue(file?.toString() ?? ''));
  } catch (error) {
    if (error instanceof YamlSyntaxError) return undefined;
    throw error;
  }
}
