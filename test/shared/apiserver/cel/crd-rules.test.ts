import { describe, expect, it } from 'vitest';
import { answer, RULES, saying, worldOf } from '../../../support/admission.ts';
import { codesOf, widget, widgetDefinition } from '../../../support/world.ts';

const ruled = (schema: object, ...rules: any[]) => ({
  ...schema,
  [RULES]: rules.map((rule) => (typeof rule === 'string' ? { rule } : rule)),
});
const [int, text] = [{ type: 'integer' }, { type: 'string' }];
const defining = (properties: object, ...rules: any[]) => widgetDefinition(ruled({ properties }, ...rules));

describe('a rule', () => {
  it.each([
    [{ n: { type: 'number' } }, 'self.n / 2.0 == 0.5', { n: 1 }],
    [{ d: { ...text, format: 'duration' } }, "self.d == duration('1h')", { d: '60m' }],
    [{ s: { type: 'array', items: int, 'x-kubernetes-list-type': 'set' } }, 'self.s == [2, 1]', { s: [1, 2] }],
    [{ 'a-b': int, namespace: int }, 'self.a__dash__b == self.__namespace__', { 'a-b': 1, namespace: 1 }],
    [{ n: { ...int, nullable: true } }, '!has(self.n)', { n: null }],
  ])('sees %j typed: %s', async (properties, rule, spec) => {
    expect(await worldOf(defining(properties, rule)).check(widget(spec))).toMatchObject({
      outcome: 'create',
      warnings: [],
    });
    expect(await answer(worldOf(defining(properties, `!(${rule})`)), widget(spec))).toContain('failed rule');
  });

  it('words its refusal by its reason, field and message', async () => {
    const rule = {
      rule: 'self.n < 2',
      reason: 'FieldValueForbidden',
      fieldPath: '.n',
      messageExpression: "string(self.n) + ' is too many'",
    };
    expect(await answer(worldOf(defining({ n: int }, rule)), widget({ n: 3 }))).toContain(
      'spec.n: Forbidden: 3 is too many',
    );
  });

  it('compares with the old item of the same key', async () => {
    const item = { type: 'object', required: ['k'], properties: { k: text, n: ruled(int, 'self >= oldSelf') } };
    const list = { type: 'array', items: item, 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['k'] };
    const world = worldOf(defining({ list }), widget({ list: [{ k: 'a', n: 5 }] }));
    expect(
      await answer(
        world,
        widget({
          list: [
            { k: 'b', n: 1 },
            { k: 'a', n: 6 },
          ],
        }),
      ),
    ).toBe('update');
    expect(await answer(world, widget({ list: [{ k: 'a', n: 4 }] }))).toContain('spec.list[0].n');
  });

  it('spares an unchanged value that is false, but not one that fails', async () => {
    const later = (rule: string) =>
      worldOf(defining({ a: int, b: int }), widget({ a: 0 }), defining({ a: ruled(int, rule), b: int }));
    expect(await answer(later('self > 0'), widget({ a: 0, b: 1 }))).toBe('update');
    expect(await answer(later('1 / self > 0'), widget({ a: 0, b: 1 }))).toContain('evaluating rule');
  });

  it('that cannot be evaluated is a warning', async () => {
    expect(codesOf(await worldOf(defining({ n: int }, 'self.n.later()')).check(widget({ n: 1 })))).toEqual([
      'cel-rule',
    ]);
  });
});

describe('a new rule', () => {
  const names = { type: 'array', items: text };
  const few = { type: 'array', maxItems: 10, items: { ...text, maxLength: 10 } };
  it.each([
    ['self.n > 0 and true', saying('Syntax error')],
    ['self.m > 0', saying("undefined field 'm'")],
    ["self.n == '1'", saying("no matching overload for '_==_' applied to '(int, string)'")],
    ['self.n', saying('must evaluate to a bool')],
    ['self.few.distinct() == self.few', saying("undeclared reference to 'distinct'")],
    ["self.few[0].matches('(')", saying('invalid matches argument')],
    ["self.names.all(x, x.matches('^a+$'))", saying('estimated rule cost exceeds budget')],
    ["self.few.all(x, x.matches('^a+$')) && self.?n.orValue(1) > 0.5", 'create'],
  ])('%s', async (rule, expected) => {
    expect(await answer(worldOf(), defining({ n: int, names, few }, rule))).toEqual(expected);
  });

  it('may not use oldSelf in a list without keys', async () => {
    const list = { type: 'array', items: ruled(int, 'self == oldSelf') };
    expect(await answer(worldOf(), defining({ list }))).toContain('uncorrelatable');
  });
});
