import { describe, expect, it } from 'vitest';
import { readManifests } from '../../../shared/release/manifest/read-manifests.ts';
import { DEPLOYERS } from '../../../shared/release/options.ts';
import { core, World } from '../../support/world.ts';

const MARK = 'hunter2hunter2h';
const secret = (fields: any) => core('Secret', 's', fields);
const text = (suffix: string) => secret({ stringData: { key: MARK + suffix } });
const encoded = (suffix: string) => btoa(MARK + suffix);

const HEADS = {
  'a new value': text('new'),
  'a removed key': secret({ data: { other: encoded('') } }),
  'text in data': secret({ data: { key: `${MARK}!` } }),
  'a number': secret({ stringData: { key: 20_262_026 } }),
  'a list': secret({ data: [MARK] }),
  'text for the map': secret({ stringData: MARK }),
  'a wrong indent': secret({ metadata: { data: { key: MARK } }, key: MARK }),
  'a bad registry login': secret({ type: 'kubernetes.io/dockerconfigjson', stringData: { '.dockerconfigjson': MARK } }),
  'a bad key': secret({ stringData: { 'a b': MARK } }),
};

describe.each(DEPLOYERS)('under %s', (deployer) => {
  it.each(Object.entries(HEADS))('%s shows no value', async (_, head) => {
    const edit = { data: { key: encoded('edit'), added: encoded('added') } };
    const worlds = [
      new World(),
      new World().applyClientSide(text('old')).patch(head, edit, 'kubectl-edit'),
      new World().apply({ ...text('old'), immutable: true }),
    ];
    for (const world of worlds) {
      const report = JSON.stringify(await world.check(head, text('old'), { deployer, takeOwnership: true }));
      for (const value of [MARK, btoa(MARK), '20262026', 'Fieldgate failed']) expect(report).not.toContain(value);
    }
  });
});

it('shows which key stringData overwrites without a conflict, and on which line', async () => {
  const world = new World().apply(text('old')).patch(text(''), { data: { key: encoded('edit') } }, 'kubectl-edit');
  const { manifests } = readManifests('apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\nstringData:\n  key: new\n');
  expect(await world.check(manifests, text('old'))).toMatchObject({
    overwrites: [{ path: '.data.key', manager: 'kubectl-edit', live: '(hidden)', desired: '(hidden)', line: 6 }],
    drift: [{ path: '.data.key', type: 'changed' }],
  });
});

it('takes a random value in stringData for unknown, not for a change', async () => {
  const random = (suffix: string) => ({
    object: text(suffix),
    unknownValues: [{ at: ['stringData', 'key'], reason: 'random' }],
  });
  expect(await new World().apply(text('live')).check(random('new'), random('old'))).toMatchObject({
    outcome: 'update',
    changes: [],
    drift: [],
    warnings: [{ code: 'unknown-value', path: '.data.key' }],
  });
});
