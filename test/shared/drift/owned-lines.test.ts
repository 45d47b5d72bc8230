import { describe, expect, it } from 'vitest';
import { ownedLines } from '../../../shared/drift/owned-lines.ts';
import { printedOwners } from '../../../shared/print/owners-text.ts';
import { formatPath } from '../../../shared/apiserver/fields/path.ts';
import { withoutOwners } from '../../../shared/apiserver/ownership/owner.ts';
import { painter } from '../../../shared/print/paint.ts';
import { parseYamlValue } from '../../../shared/value/yaml/read.ts';
import { TrackedObject } from '../../support/tracked-object.ts';
import { CONTAINER, configMap, containerPatch, webApp } from '../../support/web-app.ts';

const { live, type } = new TrackedObject(webApp())
  .apply('gitops', webApp())
  .apply('policy', {
    ...webApp(),
    metadata: { name: 'web', finalizers: ['example.com/hold'] },
    spec: { minReadySeconds: 5 },
  })
  .patch('kubectl-set', containerPatch({ image: 'nginx:fix' }))
  .scale(5, 'hpa');

function ownersByPath(schema: typeof type.schema | undefined) {
  const fields = ownedLines(live!, schema).filter(({ isField }) => isField);
  return Object.fromEntries(
    fields.map(({ path, owners }) => [formatPath(path!), owners.map(({ manager }) => manager)]),
  );
}

describe.each([
  ['with', type.schema],
  ['without', undefined],
])('%s a schema', (_, schema) => {
  it.each([
    ['.spec.replicas', ['hpa']],
    ['.spec.minReadySeconds', ['gitops', 'policy']],
    ['.spec.revisionHistoryLimit', []],
    ['.spec.selector.matchLabels.app', ['gitops']],
    ['.metadata.finalizers[="example.com/hold"]', ['policy']],
    [`${CONTAINER}.image`, ['kubectl-set']],
    [`${CONTAINER}.args[1]`, ['gitops']],
    [`${CONTAINER}.ports[containerPort=80,protocol="TCP"].containerPort`, ['gitops']],
    [`${CONTAINER}.ports[containerPort=80,protocol="TCP"].protocol`, []],
  ])('gives %s to %j', (path, owners) => {
    expect(ownersByPath(schema)[path]).toEqual(owners);
  });
});

it('does not give the defaults in a map to whoever sent it empty', () => {
  expect(ownersByPath(type.schema)['.spec.strategy.type']).toEqual([]);
});

it('prints YAML that reads back as the object, blocks of text included', () => {
  const manifest = configMap('app', { 'app.ini': 'a = 1\n\tb = 2\n' });
  const settings = new TrackedObject(manifest).apply('gitops', manifest).live!;
  for (const object of [live!, settings]) {
    expect(parseYamlValue(printedOwners(ownedLines(object, undefined), painter(false)))).toEqual(withoutOwners(object));
  }
  expect(printedOwners(ownedLines(live!, type.schema), painter(false))).toMatch(/ replicas: 5 +# hpa \(scale\)\n/);
});

it("shows a Secret's keys and their owners, but no value", () => {
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'db', namespace: 'default' },
    stringData: { key: 'one' },
  };
  const text = printedOwners(
    ownedLines(new TrackedObject(secret).apply('gitops', secret).live!, undefined),
    painter(false),
  );
  expect(text).toMatch(/key: \(hidden\) +# gitops/);
});
