import { createHmac } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { LAST_APPLIED } from '../../../../shared/apiserver/meta/object-ref.ts';
import { digestSecret } from '../../../../shared/release/secret/digest.ts';
import { digestWrite } from '../../../../shared/release/secret/digest-write.ts';
import { maskSecret } from '../../../../shared/release/secret/mask.ts';

const mac = async (bytes: Uint8Array) => createHmac('sha256', 'key').update(bytes).digest('hex');
const encoded = (text: string) => Buffer.from(text).toString('base64');
const decoded = (text: string) => Buffer.from(text, 'base64').toString();
const digest = (secret: object): Promise<any> => digestSecret(secret as any, mac);

describe('digestSecret', () => {
  it('gives the same bytes the same digest in data and stringData, and other bytes another', async () => {
    const { data, stringData } = await digest({
      data: { a: encoded('hunter2'), b: encoded('other') },
      stringData: { a: 'hunter2' },
    });
    expect(stringData.a).toBe(`digest:${await mac(Buffer.from('hunter2'))}`);
    expect(decoded(data.a)).toBe(stringData.a);
    expect(data.b).not.toBe(data.a);
  });

  it('does not digest a digest again', async () => {
    const annotations = { [LAST_APPLIED]: '{"stringData":{"a":"hunter2"}}\n' };
    const once = await digest({
      metadata: { annotations },
      data: { a: encoded('hunter2'), b: encoded('{"auths":{}}') },
    });
    expect(await digest(once)).toEqual(once);
  });

  it('keeps the last-applied annotation a manifest, and the rest of the metadata as it is', async () => {
    const manifest = { kind: 'Secret', stringData: { a: 'hunter2' } };
    const { metadata } = await digest({
      metadata: { name: 'x', annotations: { note: 'open', [LAST_APPLIED]: JSON.stringify(manifest) } },
    });
    expect(metadata).toMatchObject({ name: 'x', annotations: { note: 'open' } });
    expect(JSON.parse(metadata.annotations[LAST_APPLIED])).toEqual(await digest(manifest));
  });

  const VALUE = 'a-long-enough-password';
  it.each([
    ['openshift.io/token-secret.value', 'hunter2'],
    ['kubernetes.io/change-cause', 'kubectl create secret generic s --from-literal=a=hunter2'],
    ['hypershift.openshift.io/last-applied-configuration', '{"stringData":{"a":"hunter2"}}'],
    ['example.com/snapshot', '{"kind":"Secret","stringData":{"a":"hunter2"}}'],
    ['example.com/address', `postgres://hunter2:${VALUE}@db`],
    ['example.com/encoded', `hunter2 ${encoded(VALUE)}`],
  ])('hides the copy in the annotation %s', async (name, copy) => {
    const secret = { metadata: { annotations: { [name]: copy } }, data: { a: encoded(VALUE) } };
    const once = await digest(secret);
    expect(JSON.stringify([once, maskSecret(secret)])).not.toContain('hunter2');
    expect(await digest(once)).toEqual(once);
  });

  it("leaves a deployer's annotation, even if a value is spelt the same", async () => {
    const metadata = { annotations: { 'meta.helm.sh/release-name': VALUE } };
    expect((await digest({ metadata, stringData: { a: VALUE } })).metadata).toEqual(metadata);
  });

  it('keeps what validation looks at: emptiness, a JSON map, and a size over the limit', async () => {
    const { stringData } = await digest({
      stringData: { empty: '', map: '{"auths":{}}', large: 'x'.repeat(2 ** 20 + 1) },
    });
    expect([stringData.empty, Object.keys(JSON.parse(stringData.map))]).toEqual(['', ['digest']]);
    expect(stringData.large.length).toBeGreaterThan(2 ** 20);
  });

  it.each([
    [{ data: { a: 'hunter2!' } }, { data: { a: '(not base64)' } }],
    [{ data: { a: 1234, b: ['hunter2'], c: { d: 'hunter2' }, e: null } }, { data: { a: 0, b: [], c: {}, e: null } }],
    [
      { data: 'hunter2', stringdata: { a: 'hunter2' } },
      { data: '(hidden)', stringdata: {} },
    ],
    [{ metadata: { stringData: { a: 'hunter2' } } }, { metadata: { stringData: {} } }],
  ])('leaves %j malformed, and empty', async (secret, expected) => {
    expect(await digest(secret)).toEqual(expected);
  });
});

describe('a JSON Patch of a Secret', () => {
  const patch = async (...body: object[]) =>
    (
      await digestWrite(
        { verb: 'patch', patchType: 'json', body: body as any, namespace: 'n', name: 'x', manager: 'm' },
        mac,
      )
    ).body as any[];

  it('has its values digested at any depth', async () => {
    const { data } = await digest({ data: { a: encoded('hunter2') } });
    const operations = await patch(
      { op: 'test', path: '/data/a', value: encoded('hunter2') },
      { op: 'add', path: '/data', value: { a: encoded('hunter2') } },
      { op: 'add', path: '/metadata/labels/a', value: 'open' },
    );
    expect(operations.map(({ value }) => value)).toEqual([data.a, data, 'open']);
  });

  it('cannot move an undigested value into place', async () => {
    await expect(patch({ op: 'move', from: '/metadata/labels/a', path: '/data/a' })).rejects.toThrow('kept as digests');
    expect(await patch({ op: 'copy', from: '/data/a', path: '/data/b' })).toHaveLength(1);
  });
});

it('masks values and keeps keys', () => {
  const secret = {
    type: 'Opaque',
    metadata: { name: 'x', annotations: { [LAST_APPLIED]: 'hunter2' } },
    data: { a: 'hunter2' },
  };
  expect(maskSecret(secret)).toEqual({
    type: 'Opaque',
    metadata: { name: 'x', annotations: { [LAST_APPLIED]: '(hidden)' } },
    data: { a: '(hidden)' },
  });
});
