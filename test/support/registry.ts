import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { freePort } from '../../scripts/cluster/daemon.ts';
import { scratchFolder } from './cli.ts';
import { findTool } from './kube-apiserver.ts';

/** A real OCI registry on loopback, for the length of a test. */
export async function startRegistry() {
  const address = `127.0.0.1:${await freePort()}`;
  const config = join(scratchFolder(), 'registry.yaml');
  writeFileSync(config, `version: 0.1\nstorage: {inmemory: {}}\nhttp: {addr: "${address}"}\n`);
  const server = spawn(findTool('docker-registry'), ['serve', config], { stdio: ['ignore', 'pipe', 'ignore'] });
  onTestFinished(() => void server.kill());
  let log = '';
  server.stdout.on('data', (text) => (log += text));
  const answers = () =>
    fetch(`http://${address}/v2/`).then(
      ({ ok }) => ok,
      () => false,
    );
  await expect.poll(answers, { timeout: 30_000 }).toBe(true);
  return { address, downloads: () => log.match(/"GET \S+\/blobs\//g) ?? [] };
}
