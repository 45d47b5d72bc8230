import { micromark } from 'micromark';
import { gfm, gfmHtml } from 'micromark-extension-gfm';
import { buildReport, type ObjectReport } from '../../shared/release/report/report.ts';

export const objectReport = (fields: Partial<ObjectReport> = {}): ObjectReport => ({
  cluster: 'prod',
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  namespace: 'shop',
  name: 'web',
  file: 'k8s/web.yaml',
  line: 1,
  outcome: 'unchanged',
  conflicts: [],
  overwrites: [],
  changes: [],
  drift: [],
  warnings: [],
  ...fields,
});

export const reportOf = (...objects: ObjectReport[]) =>
  buildReport({ objects, sources: [{ cluster: 'prod', source: 'mirror', ageSeconds: 200 }] });

/** GitHub Flavored Markdown as HTML, with raw HTML let through so that a test sees any that escaped. */
export const toHtml = (markdown: string) =>
  micromark(markdown, { allowDangerousHtml: true, extensions: [gfm()], htmlExtensions: [gfmHtml()] });
