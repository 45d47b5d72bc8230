import { base64url, UnsecuredJWT } from 'jose';
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { Api } from '../../support/api.ts';
import { OidcIssuer, signingKey } from '../../support/oidc-issuer.ts';
import { startWorker, type TestWorker } from '../../support/worker.ts';

const PATIENT = { timeout: 30_000, interval: 200 };
let issuer: OidcIssuer;
let worker: TestWorker;
let admin: Api;

beforeAll(async () => {
  issuer = await OidcIssuer.start();
  worker = await startWorker({ settings: { FIELDGATE_OIDC_ISSUER: issuer.url } });
  admin = new Api(worker);
});
afterAll(async () => {
  await worker.stop();
  issuer.stop();
});

const trust = (rule = {}, name = 'shop') =>
  admin.ok('PUT', `/trust-rules/${name}`, { repositoryId: '42', abilities: ['read'], ...rule });
const token = (claims = {}, key = issuer.keys[0]) => issuer.token({ aud: worker.url, ...claims }, key);
const whoami = async (jwt: string | Promise<string>) => admin.as(await jwt).send('GET', '/whoami');
const inSeconds = (seconds: number) => Math.floor(Date.now() / 1000) + seconds;

async function abilities(claims = {}) {
  const { status, body } = await whoami(token(claims));
  return status === 200 ? body.grants.flatMap((grant: any) => grant.abilities).join() : status;
}

beforeEach(() => trust().then(() => {}));

it('gives a workflow the grant of its trust rule', async () => {
  await trust({ clusters: ['prod'], exclude: ['Secret'] });
  const workflow = admin.as(await token());
  expect(await workflow.ok('GET', '/whoami')).toEqual({
    name: 'github:acme/shop',
    grants: [{ abilities: ['read'], clusters: ['prod'], objects: ['*'], exclude: ['Secret'] }],
    expiresAt: expect.any(String),
  });
  const paths = ['prod/api/v1/configmaps', 'prod/api/v1/secrets', 'test/api/v1/configmaps'];
  const answers = await Promise.all(paths.map((path) => workflow.send('GET', `/clusters/${path}`)));
  expect(answers.map(({ status }) => status)).toEqual([200, 403, 403]);
});

async function withClaimsSwapped() {
  const [header, , signature] = (await token({ repository_id: '7' })).split('.');
  return [header, (await token()).split('.')[1], signature].join('.');
}

async function unsigned() {
  return new UnsecuredJWT(
    JSON.parse(new TextDecoder().decode(base64url.decode((await token()).split('.')[1]!))),
  ).encode();
}

function signedWithThePublicKeyAsASecret() {
  const key = issuer.keys[0]!;
  return token({}, { ...key, alg: 'HS256', privateKey: new TextEncoder().encode(JSON.stringify(key.jwk)) });
}

async function signedWithAPublishedKeyOfAnotherAlgorithm() {
  const key = await signingKey('curve', 'ES256');
  issuer.keys.push(key);
  return token({}, key);
}

it.each<[string, () => string | Promise<string>, string]>([
  ['another issuer', () => token({ iss: `${issuer.url}/other` }), '"iss"'],
  ['no issuer', () => token({ iss: undefined }), '"iss"'],
  ['another audience', () => token({ aud: 'https://github.com/acme' }), 'its audience must be http://127.0.0.1'],
  ['no audience', () => token({ aud: undefined }), 'its audience must be'],
  ['an expiry in the past', () => token({ exp: inSeconds(-120) }), '"exp"'],
  ['no expiry', () => token({ exp: undefined }), '"exp"'],
  ['a start in the future', () => token({ nbf: inSeconds(600) }), '"nbf"'],
  ['no signature', unsigned, '"alg"'],
  ['the algorithm HS256', signedWithThePublicKeyAsASecret, '"alg"'],
  ['the algorithm ES256', signedWithAPublishedKeyOfAnotherAlgorithm, '"alg"'],
  ["a stranger's key under a known id", async () => token({}, await signingKey('first')), 'signature'],
  ['an unknown key id', async () => token({}, await signingKey('unknown')), 'no applicable key'],
  ['claims changed after signing', withClaimsSwapped, 'signature'],
  ['three parts of nonsense', () => 'a.b.c', 'the OIDC token was refused'],
  ['no repository id', () => token({ repository_id: undefined }), '"repository_id"'],
  ['a repository id that is no string', () => token({ repository_id: 42 }), '"repository_id"'],
  ['no ref', () => token({ ref: undefined }), '"ref"'],
  ['no event', () => token({ event_name: undefined }), '"event_name"'],
  ["a trusted repository's name but another id", () => token({ repository_id: '420' }), 'no trust rule matches'],
])('refuses a token with %s', async (_, make, why) => {
  const { status, body } = await whoami(make());
  expect([status, body.message]).toEqual([401, expect.stringContaining(why)]);
});

describe('a trust rule', () => {
  it.each([
    [{ refs: ['refs/heads/main'] }, {}, 'read'],
    [{ refs: ['refs/heads/main'] }, { ref: 'refs/heads/main-2' }, 401],
    [{ refs: ['refs/tags/v*'] }, { ref: 'refs/tags/v1' }, 'read'],
    [{ events: ['schedule', 'push'] }, {}, 'read'],
    [{ events: ['schedule'] }, {}, 401],
    [{ environments: ['prod'] }, { environment: 'prod' }, 'read'],
    [{ environments: ['prod'] }, { environment: 'test' }, 401],
    [{ environments: ['*'] }, {}, 401],
    [{ abilities: ['write', 'sync'] }, {}, 'read,sync,write'],
    [{ abilities: ['admin'] }, { event_name: 'pull_request' }, 'read'],
    [{ abilities: ['write'], refs: ['refs/heads/main'] }, { event_name: 'pull_request_target' }, 'read'],
    [{ abilities: ['write'], events: ['*'] }, { event_name: 'pull_request' }, 'read'],
    [{ abilities: ['sync'] }, { event_name: 'pull_request' }, 401],
    [{ abilities: ['read', 'secrets'], events: ['pull_request'] }, { event_name: 'pull_request' }, 'read,secrets'],
  ])('%j gives a run with %j: %s', async (rule, claims, expected) => {
    await trust(rule);
    expect(await abilities(claims)).toBe(expected);
  });

  it('adds to the others that match, and ends when it is removed', async () => {
    await trust({ abilities: ['sync'] }, 'second');
    expect(await abilities()).toBe('sync,read');
    await admin.ok('DELETE', '/trust-rules/second');
    expect(await abilities()).toBe('read');
    await admin.ok('DELETE', '/trust-rules/shop');
    expect((await whoami(token())).body.message).toContain('trusts no workflow');
  });
});

describe("the issuer's keys", () => {
  it('are not fetched for every request', async () => {
    await abilities();
    const before = issuer.keyFetches;
    expect([await abilities(), await abilities(), issuer.keyFetches]).toEqual(['read', 'read', before]);
  });

  it('are followed when they rotate', async () => {
    const old = await token();
    issuer.keys = [await signingKey('second')];
    await expect.poll(abilities, PATIENT).toBe('read');
    expect((await whoami(old)).status).toBe(401);
  });

  it('outlast an outage, in which a token with a new key is told to try again', async () => {
    await abilities();
    const next = await signingKey('third');
    issuer.down = true;
    onTestFinished(() => void (issuer.down = false));
    await expect.poll(async () => (await whoami(token({}, next))).status, PATIENT).toBe(503);
    expect(await abilities()).toBe('read');
    issuer.keys.unshift(next);
    issuer.down = false;
    await expect.poll(abilities, PATIENT).toBe('read');
  });
});

it('takes the audience from FIELDGATE_OIDC_AUDIENCE', async () => {
  const aud = 'https://fieldgate.example.com';
  const other = await startWorker({ settings: { FIELDGATE_OIDC_ISSUER: issuer.url, FIELDGATE_OIDC_AUDIENCE: aud } });
  onTestFinished(() => other.stop());
  const api = new Api(other);
  await api.ok('PUT', '/trust-rules/shop', { repositoryId: '42', abilities: ['read'] });
  const status = async (claims: object) => (await api.as(await token(claims)).send('GET', '/whoami')).status;
  expect([await status({ aud }), await status({ aud: other.url })]).toEqual([200, 401]);
});
