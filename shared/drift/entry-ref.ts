import { type ObjectRef, splitApiVersion } from '../apiserver/meta/object-ref.ts';
import type { ObjectReport } from '../release/report/report.ts';

export function refOfEntry({ apiVersion, kind, namespace = '', name }: ObjectReport): ObjectRef {
  return { group: splitApiVersion(apiVersion).group, kind, namespace, name };
}
