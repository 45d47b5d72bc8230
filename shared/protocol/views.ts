import type { ObjectRef } from '../apiserver/meta/object-ref.ts';
import type { HistoryEntry } from '../drift/tracking.ts';
import type { Writer } from '../apiserver/ownership/owner.ts';
import type { Drift } from '../release/report/report.ts';

export interface InventoryItem extends ObjectRef {
  /** How many drift findings it has. Left out if it has no baseline to be held against, or its data is not current. */
  readonly drift?: number;
  /** A deleted object is listed for as long as its deletion counts as drift. */
  readonly deleted?: boolean;
}

/** A page of `GET /inventory`. */
export interface InventoryPage {
  readonly items: readonly InventoryItem[];
  readonly continue?: string;
}

export interface OwnershipLine {
  readonly text: string;
  /** Of the innermost field that starts on the line. */
  readonly path?: string;
  /** Positions in the object's `owners`. Left out for a line that only opens a map or list that nobody owns. */
  readonly owners?: readonly number[];
}

/** The answer to `GET /ownership`. */
export interface Ownership {
  readonly owners: readonly (Writer & { readonly time?: string })[];
  /** The object as YAML. Empty once it is deleted. */
  readonly lines: readonly OwnershipLine[];
  /** The manager against whose baseline `drift` was found. */
  readonly fieldManager?: string;
  readonly drift: readonly Drift[];
  /** The fields that its deployer last deployed, as a manifest. A Secret's values are masked. */
  readonly deployed?: { readonly manager: string; readonly yaml: string };
  /** Oldest first. */
  readonly history: readonly HistoryEntry[];
  /** Why this may not be the object as it stands. */
  readonly doubt?: string;
}
