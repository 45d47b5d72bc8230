import { Cluster } from '../cluster.ts';
import type { LiveSource } from '../../release/live/live-source.ts';
import { namespaceRef, type ObjectRef } from '../../apiserver/meta/object-ref.ts';
import { ApiError } from '../../apiserver/meta/status.ts';
import type { Admit, WriteResult } from '../../apiserver/meta/write-request.ts';
import type { ResourceType } from '../../apiserver/schema/resource-type.ts';
import { SecretTexts } from '../../release/secret/made-from.ts';
import { type JsonObject, scalarsIn } from '../../value/json.ts';
import { whenReady } from '../../value/on-demand.ts';
import { Admission } from './admission.ts';
import type { AdmissionChain } from './plugins.ts';

export interface Trial {
  readonly type: ResourceType;
  readonly ref: ObjectRef;
  readonly old: JsonObject | undefined;
  readonly isDeletion: boolean;
  readonly manager: string;
  readonly now: string;
  /** Makes the write. It may be called again. */
  send(admit: Admit, type: ResourceType): WriteResult;
}

/** One write through a cluster's admission. What a report would remark on is among its warnings. */
export async function dryRun(source: LiveSource, trial: Trial): Promise<WriteResult> {
  const { ref, old, isDeletion } = trial;
  const cluster = await Cluster.open(source, []);
  await cluster.read(!old ? [ref] : ref.namespace ? [namespaceRef(ref.namespace)] : []);
  const admission = new Admission(cluster, trial.now);
  await admission.prepare();
  const type = admission.converting(trial.type);
  const [result, chain] = await whenReady(() => {
    const fresh = admission.chainFor(type, ref, { isDryRun: true, manager: trial.manager });
    return [hidingInjected(fresh, old, () => trial.send(fresh, type)), fresh] as const;
  });
  const remarks = await admission.record({ type, ref, old, object: isDeletion ? undefined : result.object }, chain);
  const notes = [
    ...remarks.flatMap(({ warning, unchecked = [] }) =>
      warning ? [warning.message] : unchecked.map(({ message }) => message),
    ),
    ...admission.unchecked.map(({ message }) => message),
  ];
  return { ...result, warnings: [...result.warnings, ...notes.map((note) => chain.review.rewrites.hiddenIn(note))] };
}

/** The answer and any refusal, without the values that webhooks put in and that the live object does not show already. */
function hidingInjected({ review }: AdmissionChain, old: JsonObject | undefined, send: () => WriteResult): WriteResult {
  const hidden = (): SecretTexts | undefined => {
    const { injected } = review.rewrites;
    const live = new Set(injected.length > 0 ? scalarsIn(old) : []);
    return injected.length > 0 ? new SecretTexts({ suspect: injected.filter((text) => !live.has(text)) }) : undefined;
  };
  try {
    const result = send();
    return { ...result, response: (hidden()?.inValue(result.response) ?? result.response) as JsonObject };
  } catch (error) {
    const texts = hidden();
    if (!texts || !(error instanceof ApiError)) throw error;
    throw new ApiError(error.status.code, error.status.reason, texts.inProse(error.message));
  }
}
