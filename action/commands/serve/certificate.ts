import { generate } from 'selfsigned';

const DAY_MS = 86_400_000;
const VALID_DAYS = 365;
/** How RFC 5280 numbers the sorts of a subject's other names. */
const NAME_TYPE = { dns: 2, ip: 7 } as const;

/**
 * A key, and a self-signed certificate for loopback, as PEM. kubectl sends a token only over HTTPS, and Miniflare's own
 * certificate has a key that is public.
 */
export async function loopbackCertificate(now: number): Promise<{ key: string; certificate: string }> {
  const altNames = [
    { type: NAME_TYPE.dns, value: 'localhost' },
    { type: NAME_TYPE.ip, ip: '127.0.0.1' },
  ];
  const made = await generate([{ name: 'commonName', value: 'fieldgate serve' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    notBeforeDate: new Date(now - DAY_MS),
    notAfterDate: new Date(now + VALID_DAYS * DAY_MS),
    extensions: [
      { name: 'subjectAltName', altNames },
      { name: 'extKeyUsage', serverAuth: true },
    ],
  });
  return { key: made.private, certificate: made.cert };
}
