import { expect, test } from 'vitest';
import { mayHaveMissed, printedScope, scopeOf } from '../../../action/github/scope.ts';
import { opinionOn } from '../../../action/github/second-opinion.ts';
import { commitStateOf } from '../../../action/github/status.ts';
import { CHECK_FAILS_ON } from '../../../shared/release/report/gate.ts';
import { bareEntry, buildReport } from '../../../shared/release/report/report.ts';

const inputs = { askWebhooks: true, cwd: '/job', paths: [] };
const SILENCE = { code: 'admission-webhook', message: 'The webhook gave no answer.' };

/** A run in which a webhook says this about each object of one file. */
function runWith(answers: Record<string, 'allows' | 'refuses' | 'silent'>): any {
  const objects = Object.entries(answers).map(([name, answer]) => ({
    ...bareEntry({ apiVersion: 'v1', kind: 'Pod', name, outcome: answer === 'refuses' ? 'invalid' : 'update' }),
    warnings: answer === 'silent' ? [SILENCE] : [],
  }));
  const report = buildReport({ objects, unchecked: objects.flatMap(({ warnings }) => warnings) } as any);
  const seen = { scope: scopeOf(inputs, '/job', report), hasBlindSpot: mayHaveMissed(inputs, report) };
  return { command: 'check', failOn: CHECK_FAILS_ON, report, ...seen };
}

/** What the last run says, after a check and perhaps a recheck. */
async function stateAfter(checked: any, rechecked: any, first: any) {
  const check = { state: commitStateOf(checked).state, description: printedScope(checked.scope) };
  const { state, fingerprint } = commitStateOf(rechecked ?? checked);
  const opinion = await opinionOn({
    standing: { check, latest: rechecked ? { state, description: 'Blocked · rechecked' } : check, comments: [] },
    own: { fingerprint } as any,
    first,
    again: async () => first,
    hear: async () => ({ accept: [], notes: [] }),
    isFork: false,
    isAccepting: false,
  });
  return 'why' in opinion ? state : opinion.commitState.state;
}

test("a webhook's refusal of the check is lifted by its consent, and not by its silence", async () => {
  const checked = runWith({ a: 'silent', b: 'refuses' });
  expect(await stateAfter(checked, undefined, runWith({ a: 'silent', b: 'silent' }))).toBe('failure');
  expect(await stateAfter(checked, undefined, runWith({ a: 'silent', b: 'allows' }))).toBe('success');
});

test.each(['allows', 'silent'] as const)('so is its refusal of a recheck, after a check with "%s"', async (a) => {
  const [checked, refused] = [runWith({ a }), runWith({ a: 'refuses' })];
  expect(await stateAfter(checked, refused, runWith({ a: 'silent' }))).toBe('failure');
  expect(await stateAfter(checked, refused, runWith({ a: 'allows' }))).toBe('success');
});
