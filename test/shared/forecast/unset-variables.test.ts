import { expect, test } from 'vitest';
import { postBuild } from '../../../shared/tools/flux/post-build.ts';
import { core, World } from '../../support/world.ts';

const map = (text: string) => core('ConfigMap', 'script', { data: { run: `echo ${text}.` } });
const built = (object: any, substitute = {}, references: any[] = []) =>
  postBuild(
    [{ object }],
    { substitute: { OTHER: 'x', ...substitute } },
    { references, isStrict: false, inherited: {}, secrets: [] },
  ).manifests[0]!;

async function warningsOf(head: any, base = built(map('1'))) {
  const { warnings } = await new World().apply(base.object).check(head, base);
  return warnings.filter(({ code }) => code === 'variable-unset');
}

test('a variable that never had a value is named, and may be meant to be empty', async () => {
  expect(await warningsOf(built(map('${PAGE} ${OTHER} ${LINE}')))).toMatchObject([
    { certain: false, path: '.data.run', message: expect.stringContaining('uses ${LINE}, ${PAGE}, which') },
  ]);
});

test('a variable that loses its value is certain, unless an optional source may yet come', async () => {
  const base = built(map('${PAGE}'), { PAGE: 'a' });
  const optional = { ref: { kind: 'Secret' }, entry: { optional: true }, held: { state: 'absent' } };
  expect(await warningsOf(built(map('${PAGE}')), base)).toMatchObject([{ certain: true }]);
  expect(await warningsOf(built(map('${PAGE}'), {}, [optional]), base)).toMatchObject([{ certain: false }]);
});

test.each(['$${PAGE}', '$PAGE', '${PAGE:=}', '${OTHER:-${PAGE}}', '${EMPTY}'])('%s gives no warning', async (text) => {
  expect(await warningsOf(built(map(text), { EMPTY: '' }))).toEqual([]);
});

test('what was blank before gives no warning', async () => {
  expect(await warningsOf(built(map('${PAGE} 2')), built(map('${PAGE} 1')))).toEqual([]);
});

test("a piece of a Secret's value is not named", async () => {
  const secret = (password: string) => built(core('Secret', 'db', { stringData: { password } }));
  const warnings = await warningsOf(secret('ab${hunter2}'), secret('old'));
  expect(warnings).toHaveLength(1);
  expect(JSON.stringify(warnings)).not.toContain('hunter2');
});
