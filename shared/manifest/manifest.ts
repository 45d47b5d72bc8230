import type { Path } from '../fields/path.ts';
import type { JsonObject } from '../value/json.ts';

/** One object as a repository declares it. Items of a List are manifests of their own. */
export interface Manifest {
  readonly object: JsonObject;
  readonly file?: string;
  /** Where the object starts. Rendered output has no line. */
  readonly line?: number;
  /** The line of a field, or of its nearest ancestor in the file. It parses again, so ask only for findings. */
  readonly lineOf?: (path: Path) => number | undefined;
  /** Values that are not settled until deployment, such as an unset variable or a random template. */
  readonly unknowable?: readonly Unknowable[];
}

export interface Unknowable {
  /** Map keys and list positions, from the object's root. */
  readonly at: readonly (string | number)[];
  readonly reason: string;
}
