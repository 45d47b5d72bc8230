import { describe, expect, test } from 'vitest';
import { fieldPath, fieldStep, keyStep, valueStep } from '../../../../shared/apiserver/fields/path.ts';
import { decodeText } from '../../../../shared/value/text/decode.ts';
import { readManifests } from '../../../../shared/release/manifest/read-manifests.ts';
import { type Json, stringIn } from '../../../../shared/value/json.ts';

const yaml = (name: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
const json = (name: string) => JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });
const found = (text: string) =>
  readManifests(text).manifests.map(({ object, line }) => `${stringIn(object, 'metadata', 'name')}:${line}`);

test.each([
  [
    'empty documents and comments',
    `---\n---\n# one\n${yaml('a')}--- # two\n\n${yaml('b')}---\nnull\n---`,
    ['a:4', 'b:10'],
  ],
  ['joined files, each with a byte order mark', `\ufeff${yaml('a')}---\n\ufeff${yaml('b')}`, ['a:1', 'b:6']],
  ['a JSON stream', `${json('a')}${json('}{')}\n\n${json('c')}`, ['a:1', '}{:1', 'c:3']],
  ['JSON among YAML', `${json('a')}\n---\n${yaml('b')}`, ['a:1', 'b:3']],
  ['a List', `apiVersion: v1\nkind: List\nitems:\n- ${json('a')}\n- ${json('b')}\n`, ['a:4', 'b:5']],
  ['a typed list', 'apiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: a}\n', ['a:4']],
])('reads %s', (_, text, expected) => {
  expect(found(text)).toEqual(expected);
});

describe('a file as people save it', () => {
  const text = `${yaml('é')}data:\n  a: |\n    b\n---\n${yaml('b')}`;
  const utf16 = (content: string) => Buffer.from(content, 'utf16le');

  test.each([
    ['UTF-8 with a mark', Buffer.from(`\ufeff${text}`)],
    ['CRLF', Buffer.from(text.replaceAll('\n', '\r\n'))],
    ['UTF-16 from PowerShell', utf16(`\ufeff${text.replaceAll('\n', '\r\n')}`)],
    ['big-endian UTF-16', utf16(`\ufeff${text}`).swap16()],
    ['no last line break', Buffer.from(text.trimEnd())],
  ])('%s', (_, bytes) => {
    expect(found(decodeText(bytes)!)).toEqual(['é:1', 'b:9']);
    expect(readManifests(decodeText(bytes)!).manifests[0]!.object.data).toEqual({ a: 'b\n' });
  });

  test('UTF-16 without a mark is refused, as by kubectl', () => {
    expect(decodeText(utf16(text))).toBeUndefined();
    expect(() => readManifests(decodeText(utf16(yaml('a')))!)).toThrow('UTF-16 without a byte-order mark');
  });

  test('Latin-1 is not guessed at', () => {
    expect(decodeText(Buffer.from(text, 'latin1'))).toBeUndefined();
  });
});

test.each([
  ['on: push\njobs: {}\n', 'not a manifest'],
  ['apiVersion: v2\nname: shop\nversion: 1.0.0\n', 'not a manifest'],
  ['kind: Deployment\nreplicas: 2\n', 'not a manifest'],
  ['- op: add\n  path: /a\n', 'not a manifest'],
  ['apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\n', "a tool's configuration, not an object for a cluster"],
  [`${yaml('a')}sops: {mac: x}\n`, 'encrypted with SOPS'],
  ['# later\n', 'empty'],
])('skips %j', (text, skipped) => {
  expect(readManifests(text)).toMatchObject({ manifests: [], skipped });
});

test.each([
  [yaml('a').replace('kind', 'Kind'), '1: the manifest has no "kind"'],
  [yaml('a').replace('apiVersion: v1\n', ''), '1: the manifest has no "apiVersion"'],
  [yaml('""'), '1: the manifest has no "metadata.name"'],
  [yaml('no'), '1: "metadata.name" is not a string; quote it'],
  [`${yaml('a')}---\npassword: hunter2\n`, '6: the document has no "apiVersion" and "kind"'],
  [`${yaml('a')}---\n${yaml('b')}data: {a: "hunter2}\n`, '10: not valid YAML: a quote is not closed'],
  [`${yaml('a')}<<<<<<< HEAD\ndata: {}\n=======\n`, '5: not valid YAML'],
  [`%YAML 1.1\n---\n${yaml('a')}`, '1: kubectl does not read a directive'],
  [`[${json('a')}]`, '1: kubectl does not read a bare list'],
  ['apiVersion: v1\nkind: List\nitems:\n- hunter2\n', '4: an item of the list has no'],
  ['{\n "kind": "Secret",\n "data": {"a": "hunter2" "b": 1}\n}', '3: not valid YAML'],
])('refuses %j', (text, message) => {
  const read = () => readManifests(text, { file: 'a.yaml' });
  expect(read).toThrow(`a.yaml:${message}`);
  expect(read).not.toThrow('hunter2');
});

test.each([
  ['the fast reader', ''],
  ['the full reader', ' &anchor'],
])('%s finds the line of a field, or of its nearest ancestor', (_, anchor) => {
  const spec = `spec:${anchor}\n  ports:\n  - port: 80\n  - port: 443\n    name: tls\n  tags: [a,\n    b]\n`;
  const { lineOf } = readManifests(`${yaml('a')}---\n${yaml('b')}${spec}`).manifests[1]!;
  expect(lineOf!([...fieldPath('spec', 'ports'), keyStep({ port: 443, protocol: 'TCP' }), fieldStep('name')])).toBe(14);
  expect(lineOf!([...fieldPath('spec', 'tags'), valueStep('b')])).toBe(16);
  expect(lineOf!(fieldPath('spec', 'missing', 'deeper'))).toBe(10);
  expect(lineOf!(fieldPath('status'))).toBe(6);
});

test('a document that two texts share is parsed once, and keeps its own line in each', () => {
  const parsed = new Map<string, Json>();
  const [first] = readManifests(yaml('a'), { parsed }).manifests;
  const [, second] = readManifests(`${yaml('b')}---\n${yaml('a')}`, { parsed }).manifests;
  expect(second!.object).toBe(first!.object);
  expect(second!.lineOf!(fieldPath('metadata', 'name'))).toBe(9);
});
