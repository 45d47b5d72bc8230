import { existsSync, readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { LAYERS } from '../../scripts/lint/layers.mjs';
import { refusalOf } from '../../scripts/lint/plugin.mjs';

test.each([
  ['shared/forecast/a.ts', '../value/json.ts', undefined],
  ['shared/forecast/a.ts', './b.ts', undefined],
  ['shared/apiserver/kinds/pod/a.ts', '../core/b.ts', undefined],
  ['action/cli/a.ts', '../../shared/plan.ts', undefined],
  ['test/a.ts', '../shared/plan.ts', undefined],
  ['shared/value/a.ts', '../plan.ts', 'value may not import plan.ts, which is not below it.'],
  ['action/cli/a.ts', '../github/api.ts', 'cli may not import github, which is not below it.'],
  ['worker/store/a.ts', '../app.ts', 'store may not import app.ts, which is not below it.'],
  ['shared/tools/flux/a.ts', '../argocd/b.ts', 'flux may not import argocd, which is not below it.'],
  ['shared/tools/a.ts', './b.ts', undefined],
  ['shared/tools/a.ts', './flux/b.ts', 'a.ts may not import flux, which is not below it.'],
  ['shared/novel/a.ts', '../value/json.ts', 'shared/novel has no rung in scripts/lint/layers.mjs.'],
])('%s importing %s', (file, specifier, refusal) => {
  expect(refusalOf(resolve(file), specifier)).toBe(refusal);
});

test.each(Object.keys(LAYERS))('the ladder of %s names just its folders', (part) => {
  const named = LAYERS[part].flat();
  const folders = readdirSync(part, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(folders.map(({ name }) => name).filter((name) => !named.includes(name))).toEqual([]);
  expect(named.filter((name) => name !== '*' && !existsSync(`${part}/${name}`))).toEqual([]);
});
