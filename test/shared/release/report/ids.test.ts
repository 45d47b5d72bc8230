import { describe, expect, test } from 'vitest';
import { passes, plan, render } from '../../../../shared/index.ts';
import { FAILURES } from '../../../../shared/release/report/gate.ts';
import { bareEntry, buildReport } from '../../../../shared/release/report/report.ts';
import { verdictOf, withVerdict } from '../../../../shared/release/report/verdict.ts';
import { core, World } from '../../../support/world.ts';

const entry = (name, more = {}) => ({
  ...bareEntry({ cluster: 'prod', apiVersion: 'v1', kind: 'Pod', name, outcome: 'update' }),
  ...more,
});
const overwrite = {
  path: '.a',
  manager: 'kubectl-set',
  operation: 'Update',
  time: '2026-01-01T00:00:00Z',
  base: 1,
  live: 2,
  desired: 3,
};
const overwritten = (change = {}, more = {}) => entry('web', { overwrites: [{ ...overwrite, ...change }], ...more });
const gate = (...ids) => ({ command: 'check', failOn: FAILURES, accept: ids.map((id) => ({ id })) }) as const;
const idsOf = (...objects) => verdictOf(buildReport({ objects }), gate()).blocking.map(({ id }) => id);
const LATER = { time: '2026-02-02T00:00:00Z' };

test('an id keeps to the cluster, the object, the path and the values', () => {
  const same = [overwritten(), overwritten({ base: 0, line: 9, fix: 'Drop it.', ...LATER }, { file: 'moved.yaml' })];
  expect(new Set(idsOf(...same)).size).toBe(1);
  const others = [
    ...[{}, { live: 4 }, { live: '2' }, { desired: 4 }, { desired: undefined }, { path: '.b' }].map((change) =>
      overwritten(change),
    ),
    ...[{ cluster: 'staging' }, { name: 'till' }, { namespace: 'shop' }].map((more) => overwritten({}, more)),
  ];
  expect(new Set(others.flatMap((each) => idsOf(each))).size).toBe(others.length);
});

test("a hidden value's id ends with its manager's next write", () => {
  const hidden = { live: '(hidden)', desired: '(hidden)' };
  expect(idsOf(overwritten(hidden))).not.toEqual(idsOf(overwritten({ ...hidden, ...LATER })));
});

test.each(['drift', 'unknown'])("where a Secret's hot-fix makes it %s, the id ends with the next", async (word) => {
  const secret = core('Secret', 's', { data: { key: btoa('from git') } });
  const head =
    word === 'drift' ? secret : { object: secret, unknownValues: [{ at: ['data', 'key'], reason: 'random' }] };
  const idAfter = async (value: string, time: string) => {
    const world = new World().apply(secret).patch(secret, { data: { key: btoa(value) } }, 'kubectl-edit');
    for (const { metadata } of world.objects.values())
      for (const owner of metadata.managedFields ?? []) if (owner.manager === 'kubectl-edit') owner.time = time;
    const objects = await world.checkAll(head, head, { forceConflicts: true });
    return verdictOf(buildReport({ objects }), gate()).blocking.find(({ failure }) => failure === word)!.id;
  };
  const id = await idAfter('one', overwrite.time);
  expect(await idAfter('two', overwrite.time)).toBe(id);
  expect(await idAfter('two', LATER.time)).not.toBe(id);
});

test('a finding that many objects share has one id, which lets no further object through', () => {
  const stale = (age, ...names) =>
    names.map((name) => entry(name, { outcome: 'unknown', reason: `synced ${age} ago` }));
  const [id, ...others] = idsOf(...stale('2 hours', 'a', 'b', 'c'));
  expect(others).toEqual([id, id]);
  expect(verdictOf(buildReport({ objects: stale('3 days', 'c', 'b', 'a') }), gate(id)).passed).toBe(true);
  expect(verdictOf(buildReport({ objects: stale('2 hours', 'a', 'b', 'c', 'd') }), gate(id)).blocking).toHaveLength(4);
});

test('every kind of block has an id that lets it alone through, and the printed report has it', () => {
  const report = buildReport({
    objects: [
      overwritten({}, { drift: [{ path: '.c', type: 'removed' }] }),
      entry('fought', { outcome: 'conflict', conflicts: [overwrite] }),
      ...['invalid', 'unknown', 'delete'].map((outcome) => entry(outcome, { outcome })),
      ...['pods-refused', 'data-loss', 'selects-nothing'].map((code) =>
        entry(code, { warnings: [{ code, certain: true, message: 'No.' }] }),
      ),
      entry('warned', { warnings: [{ code: 'orphaned', message: 'Left.' }] }),
    ],
    unchecked: [{ code: 'encrypted', message: 'A file is encrypted.' }],
  });
  const { blocking = [] } = withVerdict(report, gate());
  expect(blocking.map(({ failure }) => failure).sort()).toEqual(FAILURES.toSorted());
  for (const each of blocking) {
    expect(withVerdict(report, gate(each.id)).accepted).toEqual([each]);
    expect(render(report, 'text', FAILURES)).toContain(`--accept ${each.id}`);
    expect(render(report, 'markdown', FAILURES)).toContain(`/fieldgate accept ${each.id} reason`);
  }
  const [, all] = /all that blocks.*accept (\w+) reason/.exec(render(report, 'markdown', FAILURES))!;
  expect(passes(report, FAILURES, [all])).toBe(true);
  expect(passes(buildReport(report, { objects: [entry('more', { outcome: 'invalid' })] }), FAILURES, [all])).toBe(
    false,
  );
});

test('an untrusted source is never just waved through', () => {
  const report = buildReport({
    objects: [entry('web', { outcome: 'unknown', untrusted: 'https://charts.example.test/web' })],
  });
  const { blocking, idOfAll } = verdictOf(report, gate());
  expect(verdictOf(report, gate(blocking[0].id, idOfAll)).passed).toBe(false);
});

test.each(['text', 'markdown', 'json'] as const)('as %s, an id that matches nothing is named', (format) => {
  expect(render(buildReport({ objects: [overwritten()] }), format, undefined, ['f'.repeat(32)])).toContain(
    'No finding has the id',
  );
});

describe('an object with no forecast', () => {
  const live = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [] });
  const object = (kind, data) =>
    JSON.stringify({ apiVersion: 'v1', kind, metadata: { name: 'a', namespace: 'shop' }, data });
  const idOf = async (kind, before, after) => {
    const files = { manifests: { 'a.json': object(kind, after) }, base: { 'a.json': object(kind, before) } };
    const { blocking } = await plan({ ...files, live, now: new Date(0) });
    expect(blocking).toMatchObject([{ failure: 'unknown' }]);
    return blocking![0].id;
  };

  test("keeps its id when the base moves on, and not when the change's own edit does", async () => {
    const id = await idOf('ConfigMap', { a: '1', b: '1' }, { a: '2', b: '1' });
    expect(await idOf('ConfigMap', { a: '1', b: '5' }, { a: '2', b: '5' })).toBe(id);
    expect(await idOf('ConfigMap', { a: '1', b: '1' }, { a: '3', b: '1' })).not.toBe(id);
    expect(await idOf('ConfigMap', { a: '1', b: '1' }, { a: '2' })).not.toBe(id);
  });

  test("has an id that tells nothing of a Secret's value", async () => {
    expect(await idOf('Secret', {}, { a: 'b25l' })).toBe(await idOf('Secret', {}, { a: 'dHdv' }));
  });
});
