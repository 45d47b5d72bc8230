import { stringIn } from '../../../shared/value/json.ts';
import { EXACT_VERSION } from './chart.ts';
import type { Downloader } from './downloader.ts';
import { RateLimited, RegistryRepository } from './registry.ts';
import type { RemoteChart } from './request.ts';

/** A tag such as `latest`, which is neither a version nor a range. */
const NAMED_TAG = /^(?!v?\d+(?:\.|$)|x$)\w[\w.-]*$/i;

/** A chart's archive in an OCI registry, and the digest of its manifest. */
export async function fromRegistry(
  address: string,
  { version = '', isTag = NAMED_TAG.test(version), digest, plainHttp }: RemoteChart,
  downloader: Downloader,
): Promise<{ archive: Buffer; digest?: string }> {
  const repository = new RegistryRepository(address, plainHttp);
  const isExact = EXACT_VERSION.test(version);
  const reference = digest ?? (isExact || isTag ? version.replace('+', '_') : undefined);
  const manifest = reference ? await repository.manifest(reference).catch(unlessLimited) : undefined;
  const layer = manifest?.layers.find((each) => stringIn(each, 'mediaType')?.includes('helm.chart.content'));
  const content = layer && (await repository.layer(layer).catch(unlessLimited));
  if (content) return { archive: content, digest: manifest?.digest };

  // Helm would take any other tag for a range.
  const pinned = digest ?? (isExact ? undefined : manifest?.digest);
  const what = pinned ? [`${address}@${pinned}`] : [`--version=${version}`, address];
  const { archive, output } = await downloader.pull(...(repository.isPlainHttp ? ['--plain-http'] : []), ...what);
  return { archive, digest: pinned ?? /^Digest: (sha256:[\da-f]{64})$/m.exec(output)?.[1] ?? manifest?.digest };
}

/** Helm may go through a proxy or a mirror, which has another limit. */
function unlessLimited(error: unknown): undefined {
  if (!(error instanceof RateLimited)) throw error;
}
