import type { Path } from '../../apiserver/fields/path.ts';
import type { JsonObject } from '../../value/json.ts';

/** One object as a repository declares it. Items of a List are manifests of their own. */
export interface Manifest {
  readonly object: JsonObject;
  readonly file?: string;
  /** Where the object starts. Rendered output has no line. */
  readonly line?: number;
  /** The line of a field, or of its nearest ancestor in the file. It parses again, so ask only for findings. */
  readonly lineOf?: (path: Path) => number | undefined;
  /** Values that are not settled until deployment, such as an unset variable or a random template. */
  readonly unknownValues?: readonly UnknownValue[];
  /** The variables that Flux substituted in it, and that have no default there. One that is empty or not known is left out. */
  readonly variables?: readonly VariableUse[];
  /** Values of Secrets that went into it, which no report may show. */
  readonly secrets?: readonly string[];
  /** Why it was rendered without some of its inputs. Only what differs from its base is then trusted. */
  readonly partial?: string;
  /** Keys that a map in its text sets again, so that an earlier value is lost. */
  readonly repeatedKeys?: readonly { readonly key: string; readonly line?: number }[];
  /** Its file is no part of the change. It is reported only if deploying it would do something. */
  readonly isUntouched?: boolean;
  /** For a document: the stack that lists it. */
  readonly stack?: string;
  /** Why all of it may be other than what is deployed. */
  readonly doubt?: string;
  readonly helm?: HelmPart;
}

/** What an object is to the Helm installation or upgrade that writes it. */
export interface HelmPart {
  /** A `crd` comes from the chart's `crds` folder. Only a `member` belongs to the release. */
  readonly role: 'crd' | 'replaced-crd' | 'pre-hook' | 'member' | 'post-hook';
  /** Helm resolves the kinds of one stage together. */
  readonly stage: number;
  /** Whether the last revision has it. This and the rest are given as far as its record is known. */
  readonly isRecorded?: boolean;
  /** Its manifest in the last revision, which is never shown. */
  readonly previous?: JsonObject;
  readonly serverSide?: boolean;
}

/** Whether it stays in the cluster as a part of its release, as a hook does not. */
export function isMember({ helm }: Manifest): boolean {
  return helm === undefined || helm.role === 'member';
}

export interface VariableUse extends Pick<UnknownValue, 'at'> {
  readonly name: string;
  /** `awaited`: it is unset, and an optional source of variables does not exist yet. */
  readonly state: 'set' | 'unset' | 'awaited';
}

export interface UnknownValue {
  /** Map keys and list positions, from the object's root. */
  readonly at: readonly (string | number)[];
  readonly reason: string;
  /** It is the same at each deployment, as a variable is and a random password is not. */
  readonly isStable?: boolean;
  /** Stands for the Secret or the like that it comes from. Where that differs from the base's, the value may too. */
  readonly from?: string;
}
