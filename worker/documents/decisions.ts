import { atVersion, type Order, type Written, writeDocument } from '../../shared/documents/write.ts';
import type { Stamps } from '../../shared/apiserver/meta/write-request.ts';
import { track } from '../../shared/drift/baseline.ts';
import type { Tracking } from '../../shared/drift/tracking.ts';
import { SCHEMALESS } from '../../shared/apiserver/schema/schema.ts';
import type { JsonObject } from '../../shared/value/json.ts';
import type { Decision, Moment } from '../store/resource.ts';
import { type Content, contentOf, objectOf, restorable, storedText, trackingOf, versionOf } from '../store/state.ts';
import { withKnownValues, withTagsOnly } from './sealing.ts';

// What a Resource does for a document. All of it is synchronous, so no write comes between a check and the store.

/** An order whose values are sealed. */
export type SealedOrder = Order & {
  /** Whether the caller may learn that a value it sent equals the stored one. */
  readonly secrets: boolean;
};

export interface ExportedState {
  readonly revision: number;
  readonly seenAt: string;
  readonly object?: JsonObject;
  readonly tracking?: Tracking;
}

export type DocumentCommand =
  | { readonly does: 'read' }
  | { readonly does: 'write'; readonly order: SealedOrder }
  /** Stores a document as it is, or deletes it. Only for the stack that is its one writer. */
  | { readonly does: 'put'; readonly document: JsonObject | undefined; readonly manager: string }
  /** Takes an exported state, unless the document exists. */
  | { readonly does: 'restore'; readonly exported: ExportedState };

export interface Done {
  readonly outcome: Written['outcome'];
  readonly document: JsonObject | undefined;
}

export function decide(moment: Moment, command: DocumentCommand): Decision<Done> {
  const { state, revision, now } = moment;
  const stored = objectOf(state);
  const unchanged = { result: { outcome: 'unchanged', document: stored } } as const;
  switch (command.does) {
    case 'read':
      return unchanged;
    case 'write': {
      const { order } = command;
      const result = attempt(stored, order, { now, uid: crypto.randomUUID(), resourceVersion: String(revision) });
      if (result.outcome === 'unchanged') return unchanged;
      const after = result.outcome === 'deleted' ? undefined : result.document;
      const manager = order.verb === 'apply' ? order.manager : undefined;
      return { result, next: observed(moment, { before: stored, after, manager, byStack: order.stack !== undefined }) };
    }
    case 'put': {
      const after = command.document && atVersion(command.document, String(revision));
      return {
        result: { outcome: !after ? 'deleted' : stored ? 'configured' : 'created', document: after },
        next: observed(moment, { before: stored, after, manager: command.manager, byStack: true }),
      };
    }
    case 'restore':
      return stored || (state && !command.exported.object) ? unchanged : restored(command.exported, revision);
  }
}

/** The write, with every refusal that storing it could meet. */
export function attempt(stored: JsonObject | undefined, order: SealedOrder, stamps: Stamps): Written {
  const isCompared = order.verb === 'apply' && order.secrets;
  const written = writeDocument(
    stored,
    isCompared ? { ...order, sent: withKnownValues(order.sent, stored) } : order,
    stamps,
  );
  if (stamps.resourceVersion === undefined) storedText(written.document);
  return written;
}

interface Transition {
  readonly before: JsonObject | undefined;
  readonly after: JsonObject | undefined;
  readonly manager: string | undefined;
  readonly byStack: boolean;
}

function observed({ state, now }: Moment, { before, after, manager, byStack }: Transition): Content {
  const tracked = track(trackingOf(state), {
    before: before && withTagsOnly(before),
    after: after && withTagsOnly(after),
    now,
    schema: SCHEMALESS,
    writer: manager === undefined ? undefined : { manager },
  });
  // What a stack does to its member is no drift from whoever deployed it before.
  const baselines = tracked.baselines.filter((baseline) => !byStack || (after && baseline.departures.length === 0));
  const version = versionOf(after ?? before ?? {});
  return restorable(contentOf({ version, object: after, tracking: { ...tracked, baselines }, seenAt: now }));
}

/** The counter never goes back, so a version that was read before a deletion cannot hold again. */
function restored({ object, tracking, seenAt, revision: exported }: ExportedState, next: number): Decision<Done> {
  const revision = Math.max(exported, next);
  const document = object && atVersion(object, String(revision));
  return {
    result: { outcome: 'created', document },
    next: { ...contentOf({ version: versionOf(document ?? {}), object: document, tracking, seenAt }), revision },
  };
}
