import { createHmac } from 'node:crypto';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { LAST_APPLIED } from '../../../../shared/apiserver/meta/object-ref.ts';
import { digestSecret } from '../../../../shared/release/secret/digest.ts';
import { finishPrehashes, prehashKeyOf, prehashMac } from '../../../../shared/release/secret/prehash.ts';
import { plantedSecrets } from '../../../support/planted-secrets.ts';

const KEY = Uint8Array.from({ length: 32 }, (_, index) => index);
const hmac = (key: Uint8Array) => async (bytes: Uint8Array) => createHmac('sha256', key).update(bytes).digest('hex');

async function expectSameDigests(secret: any, key: Uint8Array = KEY) {
  const sent = await digestSecret(secret, prehashMac(prehashKeyOf(key)));
  const stored = await digestSecret(finishPrehashes(sent, key), hmac(key));
  expect(stored).toEqual(await digestSecret(secret, hmac(key)));
}

it('is finished to the HMAC of the value, for any key and length', async () => {
  const bytes = (minLength: number, maxLength: number) => fc.uint8Array({ minLength, maxLength, size: 'max' });
  const agrees = fc.asyncProperty(bytes(32, 32), bytes(0, 200), (key, value) =>
    expectSameDigests({ data: { a: Buffer.from(value).toString('base64') } }, key),
  );
  await fc.assert(agrees, { seed: 1, numRuns: 300 });
});

it('is finished wherever a Secret holds a copy of a value', async () => {
  for (const secret of plantedSecrets(1, 10)) await expectSameDigests(secret);
});

it.each([
  ['too large a value', { stringData: { a: 'x'.repeat(2 ** 20 + 1) }, data: { b: btoa('x'.repeat(2 ** 20 + 1)) } }],
  ['too long a copy', { metadata: { annotations: { [LAST_APPLIED]: 'x'.repeat(2 ** 18 + 1) } } }],
  ['malformed values', { data: { a: 'not base64!', b: ['x'] }, stringdata: { a: 'x' } }],
  ['a digest', { stringData: { a: `digest:${'0'.repeat(64)}` } }],
  ['a value that looks like a prehash', { stringData: { a: `digest:fieldgate-prehashed-${'A'.repeat(43)}=` } }],
])('changes nothing about %s', (_, secret) => expectSameDigests(secret));

it('gives a client nothing with which to make a digest', async () => {
  const [value, half] = [Buffer.from('hunter2'), Buffer.from(prehashKeyOf(KEY), 'hex')];
  const sent = { stringData: { a: `digest:${await prehashMac(half.toString('hex'))(value)}` } };
  const digest = await hmac(KEY)(value);
  expect(finishPrehashes(sent, KEY)).toEqual({ stringData: { a: `digest:${digest}` } });
  expect(JSON.stringify([sent, finishPrehashes(sent, half), await hmac(half)(value)])).not.toContain(digest);
});
