import type { ObjectRef } from '../apiserver/meta/object-ref.ts';
import type { Tracking } from '../drift/tracking.ts';
import type { Coverage } from '../release/live/coverage.ts';
import type { JsonObject } from '../value/json.ts';
import type { ClusterMode } from './cluster.ts';
import type { Doubt } from './sync.ts';

/** A record's baselines may be plain or packed. Raise it for a layout that the last release cannot restore. */
export const EXPORT_FORMAT = 1;

export interface ExportHeader {
  readonly format: typeof EXPORT_FORMAT;
  /** Lets an interrupted restore be told from another cluster of the same name. */
  readonly id: string;
  readonly cluster: string;
  readonly mode: ClusterMode;
  readonly exportedAt: string;
  /** As it was before the first object was read. */
  readonly coverage: Coverage;
}

/** All that is stored about one object. A deleted one has no `object`. */
export interface ExportRecord extends ObjectRef {
  readonly apiVersion: string;
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly revision: number;
  readonly seenAt: string;
  readonly doubt?: Doubt;
  readonly object?: JsonObject;
  /** Packed in the export's text, where that saves much. */
  readonly tracking?: Tracking;
}

/** A page of `GET /export`. The first has the header. */
export interface ExportPage {
  readonly header?: ExportHeader;
  readonly records: readonly ExportRecord[];
  readonly continue?: string;
}

/** The body of `POST /restore`. The last request, which ends the restore, is the one with `coverage`. */
export interface RestoreRequest extends Pick<ExportHeader, 'format' | 'id' | 'mode'> {
  readonly records?: readonly ExportRecord[];
  readonly coverage?: Coverage;
}
