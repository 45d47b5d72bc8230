import type { DriftQuery } from '../../../shared/drift/drift-report.ts';
import { buildReport, type Report } from '../../../shared/release/report/report.ts';
import type { WorkerOptions } from '../../cluster/live/sources.ts';
import { DocumentClient } from './client.ts';

export async function documentsAgainstBaselines(
  options: WorkerOptions,
  rules: Omit<DriftQuery, 'cluster' | 'now'>,
): Promise<Report> {
  const { worker } = await DocumentClient.open(options);
  const { objects } = await worker.drift({ ...rules, deployer: undefined });
  return buildReport({
    objects: objects.map((object) => ({ ...object, cluster: undefined })),
    sources: [{ source: 'standalone' }],
  });
}
