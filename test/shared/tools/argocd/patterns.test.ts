import { expect, it } from 'vitest';
import { ADDRESS, GO_PATH, matchesGlob, PATHSPEC, SHELL, TEXT } from '../../../../shared/value/text/glob.ts';
import { jqPath } from '../../../../shared/tools/argocd/jq-path.ts';
import { kustomizePlugin } from '../../../../shared/tools/argocd/plugin.ts';

it.each([
  ['*.yaml', 'a/b.yaml', TEXT, true],
  ['{a,b/{c,d}}.y?ml', 'b/d.yaml', TEXT, true],
  ['[!a-c]*', 'b', TEXT, false],
  ['apps/*', 'apps/a/b', GO_PATH, false],
  ['apps/**', 'apps/a/b', GO_PATH, false],
  ['{a,b}', 'a', GO_PATH, false],
  ['a/**/b', 'a/b', PATHSPEC, false],
  ['a/**/b', 'a/b', SHELL, true],
  ['a/**/b', 'a/x/y/b', SHELL, true],
  ['https://host/*', 'https://host/a/b', ADDRESS, false],
  ['https://host/**', 'https://host/a/b', ADDRESS, true],
  [`${'*a'.repeat(40)}b`, 'a'.repeat(200), TEXT, false],
])('holds %s against %s', (pattern, text, dialect, fits) => {
  expect(matchesGlob(pattern, text, dialect)).toBe(fits);
});

it.each([
  ['.hooks[]?.config.ca', ['hooks/0/config/ca']],
  ['.hooks[1]', ['hooks/1']],
  ['.labels["a.b/c"]', ['labels/a.b/c']],
  ['.labels."a.b/c"', ['labels/a.b/c']],
  ['.hooks[] | select(.name != "x") | .name', ['hooks/1/name']],
  ['.hooks[] | select(.name == "z" or .name | startswith("x")).name', ['hooks/0/name']],
  ['.hooks | map(.name)', undefined],
  ['.hooks[] | select(.name | test("x"))', undefined],
])('reads the jq path %s', (expression, paths) => {
  const object = { hooks: [{ name: 'x', config: { ca: 'a' } }, { name: 'y' }], labels: { 'a.b/c': '1' } } as any;
  expect(jqPath(expression)?.(object).map((keys) => keys.join('/'))).toEqual(paths);
});

it.each([
  [
    { generate: { command: ['sh', '-c'], args: ['kustomize build --enable-helm'] } },
    { enablesHelm: true, loadsAnyFile: false },
  ],
  [
    { generate: { command: ['kustomize', 'build', '.', '--load-restrictor', 'LoadRestrictionsNone'] } },
    { enablesHelm: false, loadsAnyFile: true },
  ],
  [{ generate: { command: ['sh', '-c', 'kustomize build . | envsubst'] } }, undefined],
  [{ generate: { command: ['kustomize', 'build', 'overlay'] } }, undefined],
  [{ init: { command: ['make'] }, generate: { command: ['kustomize', 'build'] } }, undefined],
])('takes a plug-in for Kustomize only if it is no more: %j', (spec, flags) => {
  const data = { 'plugin.yaml': JSON.stringify({ kind: 'ConfigManagementPlugin', metadata: { name: 'mine' }, spec }) };
  expect(kustomizePlugin('mine', [{ data }])).toEqual(flags && { ...flags, enablesPlugins: false, others: [] });
});
