import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type CryptoKey, exportJWK, generateKeyPair, type JWK, SignJWT } from 'jose';

export interface SigningKey {
  alg: string;
  kid: string;
  privateKey: CryptoKey | Uint8Array;
  jwk: JWK;
}

export async function signingKey(kid: string, alg = 'RS256'): Promise<SigningKey> {
  const { privateKey, publicKey } = await generateKeyPair(alg);
  return { alg, kid, privateKey, jwk: { ...(await exportJWK(publicKey)), kid, use: 'sig' } };
}

/** Stands in for GitHub's OIDC issuer, on loopback. */
export class OidcIssuer {
  url = '';
  /** The keys that it publishes. It signs with the first. */
  keys: SigningKey[] = [];
  down = false;
  keyFetches = 0;

  readonly #server = createServer((request, response) => {
    const wantsKeys = request.url === '/keys';
    if (wantsKeys) this.keyFetches += 1;
    const body = wantsKeys
      ? { keys: this.keys.map(({ jwk }) => jwk) }
      : { issuer: this.url, jwks_uri: `${this.url}/keys` };
    response.writeHead(this.down ? 500 : 200, { connection: 'close' }).end(this.down ? '' : JSON.stringify(body));
  });

  static async start() {
    const issuer = new OidcIssuer();
    issuer.keys = [await signingKey('first')];
    await once(issuer.#server.listen(0, '127.0.0.1'), 'listening');
    issuer.url = `http://127.0.0.1:${(issuer.#server.address() as AddressInfo).port}`;
    return issuer;
  }

  /** The token of a push to the main branch of repository 42, but for what `claims` say. */
  token(claims: Record<string, unknown>, { alg, kid, privateKey } = this.keys[0]!) {
    const now = Math.floor(Date.now() / 1000);
    const run = { repository: 'acme/shop', repository_id: '42', ref: 'refs/heads/main', event_name: 'push' };
    return new SignJWT({ iss: this.url, iat: now, nbf: now, exp: now + 300, ...run, ...claims })
      .setProtectedHeader({ alg, kid })
      .sign(privateKey);
  }

  stop() {
    this.#server.close();
  }
}
