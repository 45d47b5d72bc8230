import type { RequestListener } from 'node:http';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { digestOf } from '../../../action/render/helm/chart-cache.ts';
import { apiHost, loginFor } from '../../../action/render/helm/registry-login.ts';
import { RateLimited, RegistryRepository } from '../../../action/render/helm/registry.ts';
import { scratchFolder } from '../../support/cli.ts';
import { listen } from '../../support/git-host.ts';
import { writeFiles } from '../../support/origin.ts';

beforeEach(() => void vi.stubEnv('XDG_CACHE_HOME', scratchFolder()));
afterEach(() => void vi.unstubAllEnvs());

const manifestOf = (size: number) => Buffer.from(JSON.stringify({ layers: [{ size }] }));
const serving =
  (manifest: () => Buffer): RequestListener =>
  (_, reply) =>
    reply.writeHead(200, { 'docker-content-digest': digestOf(manifest()) }).end(manifest());
const at = (host: string) => new RegistryRepository(`oci://${host}/web`);

function logIn(config: object) {
  const folder = scratchFolder();
  writeFiles(folder, { 'config.json': JSON.stringify(config) });
  vi.stubEnv('DOCKER_CONFIG', folder);
}

test('a cached manifest is not fetched again, unless its tag has moved', async () => {
  let manifest = manifestOf(1);
  const { host, requests } = await listen(serving(() => manifest));
  const first = await at(host).manifest('1.0.0');
  expect([await at(host).manifest('1.0.0'), await at(host).manifest(first!.digest)]).toEqual([first, first]);
  expect(requests.map(({ line }) => line.split(' ')[0])).toEqual(['HEAD', 'GET', 'HEAD']);
  manifest = manifestOf(2);
  expect((await at(host).manifest('1.0.0'))!.layers).toEqual([{ size: 2 }]);
});

test('a 429 is waited out, and one that lasts is not taken for a missing artifact', async () => {
  let refusals = 2;
  const { host } = await listen((asked, reply) => {
    if (refusals-- > 0) reply.writeHead(429, { 'retry-after': '0.01' }).end();
    else serving(() => manifestOf(1))(asked, reply);
  });
  expect(await at(host).manifest('1.0.0')).toMatchObject({ layers: [{ size: 1 }] });
  refusals = Infinity;
  await expect(at(host).manifest('1.0.0')).rejects.toThrow(RateLimited);
});

test("the runner's login is traded for a token, and goes to no other registry", async () => {
  const basic = `Basic ${btoa('ci:sesame')}`;
  const guarded: RequestListener = (asked, reply) => {
    const { authorization, host } = asked.headers;
    if (asked.url!.startsWith('/token')) reply.end(JSON.stringify({ token: authorization === basic ? 'ci' : 'guest' }));
    else if (authorization === 'Bearer ci') serving(() => manifestOf(1))(asked, reply);
    else reply.writeHead(401, { 'www-authenticate': `Bearer realm="http://${host}/token",service="test"` }).end();
  };
  const [known, other] = [await listen(guarded), await listen(guarded)];
  logIn({ auths: { [known.host]: { auth: btoa('ci:sesame') } } });
  expect(await at(known.host).manifest('1.0.0')).toMatchObject({ layers: [{ size: 1 }] });
  expect(await at(other.host).manifest('1.0.0')).toBeUndefined();
  expect(other.requests.map(({ authorization }) => authorization)).not.toContain(basic);
});

test("Docker Hub's API and its login are under other names than its addresses", async () => {
  logIn({ auths: { 'https://index.docker.io/v1/': { auth: btoa('ci:sesame') } } });
  expect(['docker.io', 'index.docker.io'].map(apiHost)).toEqual(Array(2).fill('registry-1.docker.io'));
  expect(await loginFor('registry-1.docker.io')).toBe(`Basic ${btoa('ci:sesame')}`);
});

test("a registry is read through the runner's proxy, and its login does not travel in the clear", async () => {
  const { server, url, requests } = await listen((asked, reply) => {
    if (asked.url!.includes('private')) reply.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    else serving(() => manifestOf(1))(asked, reply);
  });
  server.on('connect', (_, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    server.emit('connection', socket);
  });
  vi.stubEnv('http_proxy', url);
  logIn({ auths: { 'registry.invalid': { auth: btoa('ci:sesame') } } });
  const read = (name: string) => new RegistryRepository(`oci://registry.invalid/${name}`, true).manifest('1.0.0');
  expect(await read('web')).toMatchObject({ layers: [{ size: 1 }] });
  expect(await read('private')).toBeUndefined();
  expect(requests.filter(({ authorization }) => authorization)).toEqual([]);
});
