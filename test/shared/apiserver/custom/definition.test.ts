import fc from 'fast-check';
import { expect, test } from 'vitest';
import { read } from '../../../../shared/apiserver/api/read.ts';
import { ApiError, CannotTell } from '../../../../shared/apiserver/meta/status.ts';
import { write } from '../../../../shared/apiserver/api/write.ts';
import { servedTypes } from '../../../../shared/apiserver/custom/definition.ts';
import { definition, GROUP, object, string } from '../../../agreement/definitions.ts';
import { jsonFrom, survives } from '../../../support/json-values.ts';
import { Registry } from '../../../../shared/apiserver/api/registry.ts';
import { BuiltInKinds } from '../../../../shared/apiserver/kinds/built-in.ts';
import { versionOfMinor } from '../../../../shared/apiserver/schema/server.ts';

const lamp = (spec: any, version = 'v1') => ({
  apiVersion: `${GROUP}/${version}`,
  kind: 'Lamp',
  metadata: { name: 'desk' },
  spec,
});

function apply(crd: any, spec: any, live?: any) {
  const request = {
    verb: 'apply',
    force: false,
    body: lamp(spec),
    namespace: 'shop',
    name: 'desk',
    manager: 'ann',
  } as const;
  return write(servedTypes(crd)[0]!, live, request, { now: '2026-01-01T00:00:00Z', uid: 'uid' });
}

function withVersions(names: string[], more = {}) {
  const crd = definition('Lamp', { spec: object({ colour: string }) });
  const versions = names.map((name) => ({
    ...crd.spec.versions[0],
    name,
    served: name !== 'v9',
    storage: name === 'v1',
  }));
  return { ...crd, spec: { ...crd.spec, versions, ...more } };
}

test('served versions come in order of preference', () => {
  const crd = withVersions(['odd', 'v1alpha1', 'v1', 'v9', 'v2beta1', 'v10', 'v2beta2']);
  expect(servedTypes(crd).map(({ version }) => version)).toEqual([
    'v10',
    'v1',
    'v2beta2',
    'v2beta1',
    'v1alpha1',
    'odd',
  ]);
});

test('a read prunes and defaults by the schema of today', () => {
  const [type] = servedTypes(definition('Lamp', { spec: object({ colour: { ...string, default: 'white' } }) }));
  expect(read(type!, lamp({ watts: 5 })).spec).toEqual({ colour: 'white' });
});

test('a conversion by webhook cannot be told', () => {
  const crd = withVersions(['v1', 'v1beta1'], { conversion: { strategy: 'Webhook' } });
  expect(() => apply(crd, {}, lamp({}, 'v1beta1'))).toThrow(CannotTell);
});

test('a format that is not checked here cannot be told, unless its value stays', () => {
  const crd = definition('Lamp', { spec: object({ book: { ...string, format: 'isbn' } }) });
  expect(() => apply(crd, { book: '1' })).toThrow('whether spec.book has the format isbn');
  expect(apply(crd, { book: '1' }, lamp({ book: '1' })).object.spec).toEqual({ book: '1' });
});

test('any schema gives an object or an ApiError', () => {
  const words = [
    'type',
    'object',
    'array',
    'string',
    'properties',
    'items',
    'a',
    'additionalProperties',
    'default',
    'required',
    'enum',
    'pattern',
    'not',
    'oneOf',
    'x-kubernetes-list-type',
    'map',
    'set',
    'x-kubernetes-list-map-keys',
    'x-kubernetes-embedded-resource',
    'metadata',
  ];
  const cases = fc.sample(fc.tuple(jsonFrom(words), jsonFrom(['a', 'metadata'])), { seed: 8, numRuns: 4000 });
  const outcomes = cases.map(([schema, spec]) =>
    survives(() => apply(definition('Lamp', { spec: schema }), spec), ApiError),
  );
  expect(new Set(outcomes)).toEqual(new Set([true, false]));
});

test('a float that rounds from the stored integer leaves it unchanged, as on the server', () => {
  const crd = definition('Lamp', { spec: object({ lumens: { type: 'integer' } }) });
  const live = apply(crd, { lumens: 2n ** 63n - 1n }).object;
  expect(apply(crd, { lumens: 2 ** 63 }, live)).toMatchObject({ outcome: 'unchanged', object: live });
  expect(() => apply(crd, { lumens: 2 ** 64 }, live)).toThrow('must be of type integer');
});

test('a null status is refused once the object has a status, and before 1.33 always, as on the server', () => {
  const crd = definition('Lamp', { spec: object({ colour: string }), status: object({ phase: string }) });
  crd.spec.versions[0].subresources = { status: {} };
  const applyStatus = (status: any, live: any, minor = 34) => {
    const body = { ...lamp(undefined), spec: {}, status };
    const request = {
      verb: 'apply',
      force: false,
      body,
      namespace: 'shop',
      name: 'desk',
      manager: 'ann',
      subresource: 'status',
    } as const;
    const registry = new Registry([crd], new BuiltInKinds({ version: versionOfMinor(minor) }));
    return write(registry.byKind(body.apiVersion, 'Lamp')!, live, request, { now: '2026-01-01T00:00:00Z', uid: 'uid' })
      .object;
  };
  const fresh = apply(crd, {}).object;
  expect(applyStatus(null, fresh)).not.toHaveProperty('status');
  expect(() => applyStatus(null, applyStatus({}, fresh))).toThrow('must be of type object');
  expect(() => applyStatus(null, fresh, 32)).toThrow('status: Invalid value: "null"');
  expect(() => applyStatus(null, fresh, 30)).toThrow('<nil>: Invalid value: "null"');
});

test("an update of a CRD is refused for a fault in any part that it changes, and the fault's path is whole", () => {
  const type = new Registry().byKind('apiextensions.k8s.io/v1', 'CustomResourceDefinition')!;
  const stored = (shade: any, live?: any) => {
    const body = definition('Lamp', { spec: object({ base: object({ colour: string }), top: object({ shade }) }) });
    const request = {
      verb: 'apply',
      force: false,
      body,
      namespace: '',
      name: body.metadata.name,
      manager: 'ann',
    } as const;
    return write(type, live, request, { now: '2026-01-01T00:00:00Z', uid: 'uid' }).object;
  };
  const live = stored(string);
  const shade = 'properties[spec].properties[top].properties[shade]';
  expect(() => stored({ type: 'colour' }, live)).toThrow(`${shade}.type: Unsupported value`);
  expect(() => stored({ ...string, pattern: '(' }, live)).toThrow(`${shade}.pattern: Invalid value`);
  expect(() => stored({ ...string, default: 1 }, live)).toThrow(`${shade}.default: Invalid value`);
  expect(() => stored({}, live)).toThrow(`${shade}.type: Required value`);
});
