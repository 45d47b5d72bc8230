import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { printedText } from '../../../shared/print/text.ts';
import { CHECK_FAILS_ON } from '../../../shared/release/report/gate.ts';
import { objectReport, reportOf } from '../../support/reports.ts';

const check = { command: 'check', failOn: CHECK_FAILS_ON } as const;
const report = reportOf(
  objectReport({
    outcome: 'conflict',
    conflicts: [
      { path: '.spec.replicas', manager: 'hpa', operation: 'Update', live: 7, desired: 3, line: 9, fix: 'Drop it.' },
    ],
    changes: [{ path: '.spec.paused', type: 'remove', from: true, origin: 'revert' }],
  }),
);

test('a terminal gets the changes, then the findings, and ends on the verdict', () => {
  expect(printedText(report, check)).toBe(`Changes
  Deployment shop/web in prod: conflict
    - .spec.paused: true  (undoes a live edit)

Blocking
  Deployment shop/web in prod
    Conflict: .spec.replicas (k8s/web.yaml:9)
      Deploying will fail, because another manager owns this field.
      owner: hpa
      live: 7
      wanted: 3
      fix: Drop it.
      to accept: --accept 00c3d2be5fbb8cb79e9e9c737247e5b9

Blocked: 1 conflict
1 object: 1 in conflict.
Live data of prod: synced 3 minutes ago.
`);
});

test('colour adds nothing but colour', () => {
  const coloured = printedText(report, { ...check, colour: true });
  expect(coloured).toContain('\u001b[31mBlocked');
  expect(stripVTControlCharacters(coloured)).toBe(printedText(report, check));
});
