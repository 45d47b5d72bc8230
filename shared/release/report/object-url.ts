import { type ObjectRef, splitApiVersion } from '../../apiserver/meta/object-ref.ts';
import type { ObjectReport, Report } from './report.ts';

/** An object's page in the Worker at `server`. */
export function objectUrl(server: string, cluster: string, { group, kind, namespace, name }: ObjectRef): string {
  const route = ['clusters', cluster, 'objects', group || 'core', kind, namespace || '_', name];
  // Half of a surrogate pair cannot be percent-encoded.
  const parts = route.map((part) => encodeURIComponent(part.replace(/\p{Cs}/gu, '\ufffd')));
  return `${server.replace(/\/$/, '')}/ui#/${parts.join('/')}`;
}

/** Gives a `url` to each object that has a page: it exists, in a cluster that was read from the Worker at `server`. */
export function withObjectUrls(report: Report, server: string): Report {
  const served = new Set(
    report.sources.filter(({ source }) => source === 'mirror' || source === 'standalone').map(({ cluster }) => cluster),
  );
  const objects = report.objects.map((object) => {
    const { cluster, apiVersion, kind, namespace = '', name } = object;
    if (!cluster || !served.has(cluster) || !name || !isKnownToExist(object)) return object;
    const { group } = splitApiVersion(apiVersion);
    return { ...object, url: objectUrl(server, cluster, { group, kind, namespace, name }) };
  });
  return { ...report, objects };
}

function isKnownToExist({ outcome, drift, changes }: ObjectReport): boolean {
  if (outcome === 'invalid') return drift.length > 0 || changes.some(({ from }) => from !== undefined);
  return !['create', 'unknown', 'skipped'].includes(outcome);
}
