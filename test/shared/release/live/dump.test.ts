import { expect, it } from 'vitest';
import { refOf } from '../../../../shared/apiserver/meta/object-ref.ts';
import { parseDump } from '../../../../shared/release/live/dump.ts';
import { Snapshot } from '../../../../shared/release/live/snapshot.ts';
import { stringifyYaml } from '../../../../shared/value/yaml/write.ts';
import { configMap, webApp } from '../../../support/web-app.ts';

const managedFields = [{ manager: 'gitops' }];
const [a, b] = ['a', 'b'].map((name) => ({ ...configMap(name), metadata: { name, namespace: 'shop', managedFields } }));
const list = (...items: unknown[]) => ({ apiVersion: 'v1', kind: 'List', items });
const untyped = { metadata: a!.metadata, data: { key: 'value' } };

it.each([
  ['a List', JSON.stringify(list(a, b))],
  ['a List as kubectl indents it', `${JSON.stringify(list(a, b), null, 4)}\n`],
  ['Lists one after another', [list(a), list(b)].map((each) => JSON.stringify(each, null, 4)).join('\n')],
  ['YAML documents', `${stringifyYaml(a!)}---\n${stringifyYaml(b!)}`],
  ['a typed list', JSON.stringify({ ...list(untyped, b), kind: 'ConfigMapList' })],
])('reads %s', (_, text) => {
  expect(parseDump(text).objects).toEqual([a, b]);
});

it('reads an empty List as an empty cluster', () => {
  expect(parseDump(JSON.stringify(list())).objects).toEqual([]);
});

it.each([
  ['no text', '', 'it is empty'],
  ['no managedFields', JSON.stringify(list(configMap('a'))), '--show-managed-fields'],
  ['half a file', JSON.stringify(list(a, b), null, 4).slice(0, -40), 'line'],
  ['one page of many', JSON.stringify({ ...list(a), metadata: { continue: 'next' } }), 'one page'],
  ["kubectl's table", 'NAME READY\nweb 1/1\n', '"apiVersion", "kind"'],
  ['an item with no name', JSON.stringify(list(a, { apiVersion: 'v1', kind: 'Pod' })), '"metadata.name"'],
])('refuses %s', (_, text, message) => {
  expect(() => parseDump(text)).toThrow(message);
});

it.each([
  [false, ['present', 'absent', 'unknown', 'unknown']],
  [true, ['present', 'absent', 'absent', 'absent']],
])('covers what it holds nothing of only if complete (%s)', async (complete, states) => {
  const snapshot = new Snapshot([a!], { complete, takenAt: '2030-01-01T00:00:00Z', now: '2030-01-01T00:01:00Z' });
  const lookups = await snapshot.read([a!, b!, configMap('a'), webApp({ namespace: 'shop' })].map(refOf));
  expect(lookups.map(({ state }) => state)).toEqual(states);
  expect(await snapshot.age()).toMatchObject({ source: 'file', ageSeconds: 60 });
});

it.each([
  ['alone', JSON.stringify(a), 'unknown'],
  ['in a stream', `${JSON.stringify(a)}\n---\n${JSON.stringify(a)}`, 'unknown'],
  ['in a List', JSON.stringify(list(a)), 'absent'],
])('an object %s speaks for itself, and only a List for its neighbours', async (_, text, neighbour) => {
  const { objects, bare } = parseDump(text);
  const now = '2030-01-01T00:00:00Z';
  const lookups = await new Snapshot(objects, { complete: false, bare, takenAt: now, now }).read([a!, b!].map(refOf));
  expect(lookups.map(({ state }) => state)).toEqual(['present', neighbour]);
});
