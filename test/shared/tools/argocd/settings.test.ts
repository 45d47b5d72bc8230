import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { APPLICATION_SETTINGS, PROJECT_SETTINGS, SET_SETTINGS } from '../../../../shared/tools/argocd/settings.ts';
import { syncOptionsCaveat } from '../../../../shared/tools/argocd/sync-options.ts';
import { unlistedFields, unreadFields } from '../../../support/settings.ts';

const TABLES = [APPLICATION_SETTINGS, SET_SETTINGS, PROJECT_SETTINGS];
const { kinds, maps, syncOptions } = JSON.parse(readFileSync('test/fixtures/argocd-fields.json', 'utf8'));

const schemaOf = (map: any): object =>
  map
    ? { properties: Object.fromEntries(Object.entries(maps[map]).map(([key, below]) => [key, schemaOf(below)])) }
    : {};
const CRDS = Object.entries(kinds).map(([kind, map]) => ({
  spec: {
    group: 'argoproj.io',
    names: { kind },
    versions: [{ served: true, schema: { openAPIV3Schema: { properties: { spec: schemaOf(map) } } } }],
  },
}));

test("each field of Argo CD's CRDs is read, inert or reported", () => {
  expect(unlistedFields(TABLES, CRDS)).toEqual([]);
  expect(unlistedFields([], CRDS)).toEqual(
    expect.arrayContaining(['Application.source', 'ApplicationSet.strategy', 'AppProject.roles']),
  );
});

test('each field that is listed as read is named by the code', () => {
  expect(unreadFields(TABLES, ['shared/tools/argocd', 'action/releases/argocd'])).toEqual([]);
});

test("of Argo CD's sync options, only the one that orphans is reported", () => {
  expect(syncOptions.length).toBeGreaterThan(15);
  expect(syncOptions.filter((option: string) => syncOptionsCaveat([option]))).toEqual([
    'PrunePropagationPolicy=orphan',
  ]);
});
