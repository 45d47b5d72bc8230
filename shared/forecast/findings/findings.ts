import type {
  Change,
  Collision,
  Drift,
  Ignored,
  Located,
  Outcome,
  Unchecked,
  Warning,
} from '../../release/report/report.ts';
import type { ObjectRef } from '../../apiserver/meta/object-ref.ts';
import type { JsonObject } from '../../value/json.ts';

/** What was found about one object, with its values still in the clear. */
export interface Findings {
  readonly outcome: Outcome;
  readonly reason?: string;
  /** The outcome if it were not for the conflicts. */
  readonly otherwise?: Outcome;
  /** The outcome if it were not for the unknown values either. */
  readonly settled?: Outcome;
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
  readonly secrets?: readonly string[];
  /** The live and base versions of the object. */
  readonly versions?: readonly (JsonObject | undefined)[];
  /** Other objects that change with this one, such as the members that a stack drops. */
  readonly dependents?: readonly (Findings & { readonly ref: ObjectRef })[];
}

/** The code of the warning that marks a value which cannot be known before deployment. */
export const UNKNOWN_VALUE = 'unknown-value' as const;
