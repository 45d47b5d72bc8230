import type { ObjectRef } from '../../apiserver/meta/object-ref.ts';
import { ApiError, forbidden } from '../../apiserver/meta/status.ts';
import type { Sending } from '../../apiserver/meta/write-request.ts';
import type { UncheckedCode, WarningCode } from '../../release/report/codes.ts';
import type { Located, Unchecked, Warning } from '../../release/report/report.ts';
import type { ResourceType } from '../../apiserver/schema/resource-type.ts';
import type { JsonObject } from '../../value/json.ts';

/** One write, as admission sees it. A create has no `old`, and a delete no `object`. */
export interface AdmissionRequest {
  readonly type: ResourceType;
  readonly ref: ObjectRef;
  readonly object?: JsonObject;
  readonly old?: JsonObject;
  readonly sending?: Sending;
}

/** A create or an update. */
export interface Write extends AdmissionRequest {
  readonly object: JsonObject;
}

/** Map keys and list positions, from an object's root. */
export type Keys = readonly (string | number)[];

/** Admission refuses a write. The message never quotes a Secret's value. */
export class AdmissionRefusal extends ApiError {
  /** The field that is most to blame. */
  at: Keys = [];
}

export function refusal({ status }: ApiError, at: Keys = []): AdmissionRefusal {
  return Object.assign(new AdmissionRefusal(status.code, status.reason, status.message, status.details), { at });
}

export function forbid({ type, ref }: AdmissionRequest, why: string, at?: Keys): AdmissionRefusal {
  return refusal(forbidden(type, ref.name, why), at);
}

/** What a report says of a write that admission let through. */
export interface Remark {
  readonly warning?: Located<Warning>;
  readonly unchecked?: readonly Unchecked[];
}

/** What cannot be forecast is a warning on its object, and is listed among the report's gaps. */
export function notEvaluated(code: WarningCode & UncheckedCode, message: string, ...gaps: string[]): Remark {
  return { warning: { code, path: [], message }, unchecked: gaps.map((gap) => ({ code, message: gap })) };
}
