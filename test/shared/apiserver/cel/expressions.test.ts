import { expect, it } from 'vitest';
import { PolicyScope } from '../../../../shared/apiserver/cel/engine.ts';
import { HIDDEN } from '../../../../shared/apiserver/cel/hidden.ts';
import { saying } from '../../../support/admission.ts';
import { ERRORS, SUBJECT, TRUE } from '../../../support/expressions.ts';

const input = { object: SUBJECT, oldObject: null, request: { operation: 'CREATE', userInfo: HIDDEN } };
const test = (expression: string) => new PolicyScope(input).test(expression);

it.each(TRUE)('holds: %s', (expression) => {
  expect([test(expression), test(`!(${expression})`)]).toEqual([{ holds: true }, { holds: false }]);
});

it.each(ERRORS)('fails: %s', (expression) => {
  expect(test(expression)).toEqual({ error: saying('resulted in error') });
});

it.each(["request.userInfo.username == 'ada'", "authorizer.path('/').check('get').allowed()", 'object.later()'])(
  'cannot tell %s, unless the rest decides',
  (expression) => {
    expect([test(expression), test(`${expression} || true`)]).toEqual([
      { undecided: expect.any(String) },
      { holds: true },
    ]);
  },
);

it('stops a runaway loop as the server does, even where its error would be absorbed', () => {
  const loops = ['a', 'b', 'c'].reduce((body, name) => `lists.range(1000).all(${name}, ${body})`, 'true');
  expect(test(`${loops} || true`)).toEqual({ error: saying('cost limit exceeded') });
});

it('gives up on values that outgrow its memory', () => {
  const doubled = `['${'x'.repeat(1000)}']${'.map(s, s + s)'.repeat(30)}.size() == 1`;
  expect(test(doubled)).toEqual({ undecided: saying('bytes') });
});
