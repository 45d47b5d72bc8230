import { expect, it } from 'vitest';
import { answer, answerOf, answers, policy, reportOf, saying, worldOf } from '../../../support/admission.ts';
import { core, deployment } from '../../../support/world.ts';

const map = core('ConfigMap', 'm', { data: { n: '5' } });
const must = (expression: string, more = {}) => ({ validations: [{ expression, ...more }] });
const guarded = (spec: object, binding?: object, ...more: object[]) =>
  worldOf(...more, ...policy('p', ['configmaps'], spec, binding));

it.each([
  [
    must('false'),
    {},
    `configmaps "m" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'p' denied request: failed expression: false`,
  ],
  [must('false', { messageExpression: "'not ' + object.data.n" }), {}, saying('request: not 5')],
  [must('false'), { validationActions: ['Audit'] }, 'create'],
  [must('false'), { matchResources: { objectSelector: { matchLabels: { a: 'b' } } } }, 'create'],
  [must('false'), { matchResources: { namespaceSelector: { matchLabels: { a: 'b' } } } }, 'create'],
  [
    {
      ...must('false'),
      matchConditions: [
        { name: 'a', expression: 'object.none' },
        { name: 'b', expression: 'false' },
      ],
    },
    {},
    'create',
  ],
  [must('object.none'), {}, saying('resulted in error: no such key: none')],
  [{ ...must('object.none'), failurePolicy: 'Ignore' }, {}, 'create'],
  [
    {
      ...must('variables.b > 4'),
      variables: [
        { name: 'a', expression: 'object.none' },
        { name: 'b', expression: 'int(object.data.n)' },
      ],
    },
    {},
    'create',
  ],
])('judges by %j, bound with %j', async (spec, binding, expected) => {
  expect(await answer(guarded(spec, binding), map)).toEqual(expected);
});

it('takes its parameters as the change has left them', async () => {
  const limits = (most: string) => core('Secret', 'limits', { metadata: { labels: { most } } });
  const spec = {
    paramKind: { apiVersion: 'v1', kind: 'Secret' },
    ...must('int(object.data.n) <= int(params.metadata.labels.most)', { messageExpression: 'params.metadata.name' }),
  };
  const binding = { paramRef: { name: 'limits', parameterNotFoundAction: 'Deny' } };
  expect(await answer(guarded(spec, binding), map)).toContain('no params found');
  // A message that could quote a Secret is not worked out.
  expect(await answer(guarded(spec, binding, limits('4')), map)).toContain('failed expression');
  expect(await answers(guarded(spec, binding, limits('4')), limits('5'), map)).toEqual(['update', 'create']);
});

it('counts from the request that adds it', async () => {
  const added = policy('p', ['configmaps'], must('false'));
  expect(await answers(worldOf(), map, ...added, core('ConfigMap', 'late'))).toEqual([
    'create',
    'create',
    'create',
    saying('denied'),
  ]);
});

it('judges an apply that changes nothing, and a prune', async () => {
  const world = guarded(must('false'), {}, map);
  expect(await answer(world, map)).toContain('denied');
  expect(answerOf(await world.check([], map, { prune: true }))).toContain('cannot be pruned');
});

it("judges a workload's Pods", async () => {
  expect(await answer(worldOf(...policy('p', ['pods'], must('false'))), deployment())).toContain('refuses its Pods');
});

it('passes on a warning', async () => {
  expect((await guarded(must('false'), { validationActions: ['Warn'] }).check(map)).warnings).toMatchObject([
    { code: 'admission-policy', message: saying('Validation failed') },
  ]);
});

it('is unchecked where it asks for a user that nobody has named', async () => {
  const world = guarded(must("request.userInfo.username == 'ada'"));
  expect(await reportOf(world, map)).toMatchObject({
    objects: [{ outcome: 'create' }],
    unchecked: [{ code: 'admission-policy' }],
  });
  const identity = { user: 'bob', groups: ['system:masters'] };
  expect((await reportOf(world, map, { identity })).objects).toMatchObject([{ outcome: 'invalid' }]);
});

it('is refused itself if an expression does not compile', async () => {
  expect(await answer(worldOf(), policy('p', ['pods'], must('variables.none'))[0])).toContain("undefined field 'none'");
});
