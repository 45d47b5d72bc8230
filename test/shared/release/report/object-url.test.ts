import { expect, test } from 'vitest';
import { withObjectUrls } from '../../../../shared/release/report/object-url.ts';
import { objectReport, reportOf } from '../../../support/reports.ts';

test.each([
  [{}, 'https://gate.example/ui#/clusters/prod/objects/apps/Deployment/shop/web'],
  [
    { apiVersion: 'v1', kind: 'Node', namespace: undefined, name: 'a:b/c' },
    'https://gate.example/ui#/clusters/prod/objects/core/Node/_/a%3Ab%2Fc',
  ],
  [{ outcome: 'create' }, undefined],
  [{ cluster: 'from-a-file' }, undefined],
] as const)('the page of %o is %s', (fields, url) => {
  expect(withObjectUrls(reportOf(objectReport(fields)), 'https://gate.example/').objects[0]?.url).toBe(url);
});
