import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterEach, beforeEach, onTestFinished, vi } from 'vitest';
import type { Selection } from '../../action/config/selection.ts';
import { ManifestError } from '../../shared/release/manifest/read-manifests.ts';
import { toolPath } from './kube-apiserver.ts';
import type { Repository } from './repository.ts';

/** Puts the real Helm and Kustomize on PATH for each test of a file. */
export function useRenderers() {
  beforeEach(() => void vi.stubEnv('PATH', toolPath()));
  afterEach(() => void vi.unstubAllEnvs());
}

export async function manifestsOf(repository: Repository, options: Partial<Selection>) {
  const { clusters } = await repository.load(options);
  return clusters.flatMap(({ head }) => head.flatMap(({ manifests }) => manifests));
}

/** What a run says of the first release that it could not render, worded as an error would be. */
export async function releaseFailureOf(repository: Repository, options: Partial<Selection>) {
  const { clusters } = await repository.load(options);
  const [failure] = clusters.flatMap(({ head }) => head.flatMap((release) => release.failure ?? []));
  return failure ? new ManifestError(failure.reason, failure.file, failure.line).message : 'no failure';
}

/** Serves files on loopback for the length of a test, and records what is asked for. */
export async function serveFiles(files: Record<string, string | Buffer>) {
  const requests: string[] = [];
  const server = createServer(({ url = '' }, response) => {
    requests.push(url);
    response.writeHead(files[url] ? 200 : 404).end(files[url]);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}
