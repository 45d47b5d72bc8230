import { expect, it } from 'vitest';
import { render } from '../../../../shared/index.ts';
import { CHECK_FAILS_ON, FAILURES } from '../../../../shared/release/report/gate.ts';
import { bareEntry, buildReport } from '../../../../shared/release/report/report.ts';
import { verdictOf } from '../../../../shared/release/report/verdict.ts';

const entry = (name, outcome, findings = {}) => ({
  ...bareEntry({ apiVersion: 'v1', kind: 'Pod', name, outcome }),
  ...findings,
});
const collision = (path) => ({ path, manager: 'kubectl-edit', operation: 'Update' });
const report = buildReport({
  objects: [
    entry('fought', 'conflict', {
      conflicts: [collision('.a'), collision('.b')],
      drift: [{ path: '.c', type: 'removed' }],
    }),
    entry('forced', 'update', { overwrites: [collision('.a')] }),
    entry('stuck', 'update', { warnings: [{ code: 'pods-refused', message: 'No room.' }] }),
    entry('needy', 'update', { warnings: [{ code: 'missing-reference', certain: true, message: 'Not there.' }] }),
    entry('emptied', 'update', { warnings: [{ code: 'data-loss', certain: true, message: 'Gone.' }] }),
    entry('stale', 'conflict'),
    entry('broken', 'invalid'),
    entry('hidden', 'unknown'),
    entry('pruned', 'delete'),
    entry('idle', 'unchanged'),
  ],
  unchecked: [{ code: 'encrypted', message: 'A file is encrypted.' }],
});
const judged = (failOn) => verdictOf(report, { command: 'check', failOn });
const listed = (entries) => entries.map(({ object, failure }) => [object?.name, failure]);

it('lists what blocks by object and word, apart from what does not', () => {
  const { passed, blocking, notBlocking } = judged(CHECK_FAILS_ON);
  expect(passed).toBe(false);
  expect(listed(blocking)).toEqual([
    ['fought', 'conflict'],
    ['fought', 'conflict'],
    ['forced', 'overwrite'],
    ['stuck', 'rollout'],
    ['needy', 'breakage'],
    ['emptied', 'data-loss'],
    ['stale', 'conflict'],
    ['broken', 'invalid'],
    ['hidden', 'unknown'],
  ]);
  expect(listed(notBlocking)).toEqual([
    ['fought', 'drift'],
    ['pruned', 'delete'],
    [undefined, 'unchecked'],
  ]);
});

it.each(FAILURES)('blocks by the word %s alone', (failure) => {
  expect(new Set(judged([failure]).blocking.map((each) => each.failure))).toEqual(new Set([failure]));
});

it('tells a pass that fail-on allows from a clean one', () => {
  const clean = verdictOf(buildReport({ objects: [entry('pruned', 'delete')] }), { command: 'check', failOn: [] });
  expect([judged([]), clean]).toMatchObject([
    { passed: true, level: 'tolerated' },
    { passed: true, level: 'passed' },
  ]);
});

it('shows refused Pods and lost data as blocking where they block as a warning', () => {
  const [, blocking] = render(report, 'text', ['warning']).split('\nBlocking\n');
  expect(blocking).toMatch(
    /^ {2}Pod stuck\n {4}Pods refused\n.*\n.*--accept.*\n {2}Pod needy\n {4}Breaks\n.*\n.*--accept.*\n {2}Pod emptied\n {4}Data loss\n.*\n.*--accept.*\n\nBlocked: 3 warnings\n/,
  );
});
