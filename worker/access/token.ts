import { base64url } from 'jose';

/** The prefix lets secret scanners find a leaked token. */
export const TOKEN_FORMAT = /^fieldgate_[\w-]{43}$/;

export function newToken(): string {
  return `fieldgate_${base64url.encode(crypto.getRandomValues(new Uint8Array(32)))}`;
}

/** A token is 256 random bits, so a plain hash is as hard to reverse as a slow one. */
export async function hashToken(token: string): Promise<string> {
  return base64url.encode(new Uint8Array(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(token))));
}

export function sameToken(given: string, expected: string): boolean {
  const encoder = new TextEncoder();
  const [a, b] = [encoder.encode(given), encoder.encode(expected)];
  const sameLength = a.length === b.length;
  return crypto.subtle.timingSafeEqual(a, sameLength ? b : a) && sameLength;
}
