import { Cluster } from '../cluster.ts';
import type { LiveSource } from '../../release/live/live-source.ts';
import { namespaceRef, type ObjectRef } from '../../apiserver/meta/object-ref.ts';
import type { Admit, WriteResult } from '../../apiserver/meta/write-request.ts';
import type { ResourceType } from '../../apiserver/schema/resource-type.ts';
import type { JsonObject } from '../../value/json.ts';
import { whenReady } from '../../value/on-demand.ts';
import { Admission } from './admission.ts';

export interface Trial {
  readonly type: ResourceType;
  readonly ref: ObjectRef;
  readonly old: JsonObject | undefined;
  readonly isDeletion: boolean;
  /** Makes the write. It may be called again. */
  send(admit: Admit): WriteResult;
}

/** One write through a cluster's admission. What a report would remark on is among its warnings. */
export async function dryRun(source: LiveSource, trial: Trial): Promise<WriteResult> {
  const { type, ref, old, isDeletion } = trial;
  const cluster = await Cluster.open(source, []);
  await cluster.read(!old ? [ref] : ref.namespace ? [namespaceRef(ref.namespace)] : []);
  const admission = new Admission(cluster);
  await admission.prepare();
  const [result, chain] = await whenReady(() => {
    const fresh = admission.chainFor(type, ref, { isDryRun: true });
    return [trial.send(fresh), fresh] as const;
  });
  const remarks = await admission.record({ type, ref, old, object: isDeletion ? undefined : result.object }, chain);
  const notes = [
    ...remarks.flatMap(({ warning, unchecked = [] }) =>
      warning ? [warning.message] : unchecked.map(({ message }) => message),
    ),
    ...admission.unchecked.map(({ message }) => message),
  ];
  return { ...result, warnings: [...result.warnings, ...notes] };
}
