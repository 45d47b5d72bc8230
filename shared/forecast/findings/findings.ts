import type { Path } from '../../apiserver/fields/path.ts';
import { type ObjectRef, sameKind, SECRET } from '../../apiserver/meta/object-ref.ts';
import type { Remark } from '../../cluster/admission/request.ts';
import type {
  Cause,
  Change,
  Collision,
  Drift,
  Ignored,
  Located,
  Outcome,
  Unchecked,
  Warning,
} from '../../release/report/report.ts';
import type { Secrecy } from '../../release/secret/made-from.ts';
import type { JsonObject } from '../../value/json.ts';

/** What was found about one object, with its values still in the clear. */
export interface Findings {
  /** What the deployment does once past conflicts and unknown values, which rules may ignore. See `outcomeOf`. */
  readonly outcome: Outcome;
  readonly cause?: Cause;
  /** The unknown values that are the cause, if not all are. */
  readonly risky?: readonly Path[];
  readonly reason?: string;
  /** Its release fails already, and the cluster refuses it alike before the change's first write. */
  readonly wasRefused?: boolean;
  readonly deployer?: string;
  readonly fieldManager?: string;
  readonly conflicts?: readonly Located<Collision>[];
  readonly overwrites?: readonly Located<Collision>[];
  readonly changes?: readonly Located<Change>[];
  readonly restarts?: boolean;
  readonly drift?: readonly Located<Drift>[];
  /** One about the whole object has an empty path. */
  readonly warnings?: readonly Located<Warning>[];
  readonly ignored?: readonly Located<Ignored>[];
  readonly unchecked?: readonly Unchecked[];
  /** Values of Secrets that may stand in the findings. */
  readonly secrets?: Secrecy;
  /** The live and base versions of the object. */
  readonly versions?: readonly (JsonObject | undefined)[];
  /** Other objects that change with this one, such as the members that a stack drops. */
  readonly dependents?: readonly (Findings & { readonly ref: ObjectRef })[];
}

export interface Forecast extends Findings {
  /** The object as the deployment leaves it. */
  readonly result?: JsonObject;
}

/** The code of the warning that marks a value which cannot be known before deployment. */
export const UNKNOWN_VALUE = 'unknown-value' as const;

/** The outcome that a report gives. */
export function outcomeOf({ outcome, cause, conflicts }: Findings): Outcome {
  return conflicts?.length ? 'conflict' : cause === UNKNOWN_VALUE ? 'unknown' : outcome;
}

/**
 * Whether the live data lacks an object by no choice of the cluster's owner. It may hold an edit that is lost. A pull request is
 * meant to have no right to Secrets.
 */
export function isOutOfSight(ref: ObjectRef, { outcome, cause }: Findings): boolean {
  return outcome === 'unknown' && cause === 'no-live-data' && !sameKind(ref, SECRET);
}

export function withRemarks(found: Findings, remarks: readonly Remark[]): Findings {
  return {
    ...found,
    warnings: [...(found.warnings ?? []), ...remarks.flatMap(({ warning }) => warning ?? [])],
    unchecked: [...(found.unchecked ?? []), ...remarks.flatMap(({ unchecked = [] }) => unchecked)],
  };
}
