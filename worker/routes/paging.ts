import * as v from 'valibot';
import type { ObjectRef } from '../../shared/apiserver/meta/object-ref.ts';
import { continueToken, readContinueToken } from '../http/continue-token.ts';
import type { CatalogClient } from '../store/catalog-client.ts';
import type { ScanQuery } from '../store/catalog-reader.ts';
import { type Head, type Held, PAGE_CHARACTERS, sizeOf } from '../store/records.ts';
import { clusterGone } from '../store/refusals.ts';

const MOST_ENTRIES = 5000;

/** The cluster's epoch, and the last object that the caller was shown. */
const Cursor = v.object({
  epoch: v.string(),
  after: v.object({ group: v.string(), kind: v.string(), namespace: v.string(), name: v.string() }),
});

export const pageEntries = { continue: v.optional(v.string()) };

export interface Page {
  readonly head: Head | undefined;
  readonly held: readonly Held[];
  readonly continue?: string;
}

/** One answer's worth of a scan. What is not `visible` leaves no trace, not even in the token or in where a page ends. */
export async function readPage(
  catalog: CatalogClient,
  query: ScanQuery,
  token: string | undefined,
  visible: (ref: ObjectRef) => boolean,
): Promise<Page> {
  const cursor = token ? readContinueToken(Cursor, token) : undefined;
  const { head, found } = await catalog.scan({ ...query, after: cursor?.after });
  if (cursor && cursor.epoch !== head?.epoch) throw clusterGone(catalog.cluster);
  const held: Held[] = [];
  let size = 0;
  for await (const each of found) {
    if (!visible(each.entry.ref)) continue;
    size += sizeOf(each);
    const last = held.at(-1);
    if (last && (size > 2 * PAGE_CHARACTERS || held.length === MOST_ENTRIES)) {
      return { head, held, continue: continueToken({ epoch: head?.epoch, after: last.entry.ref }) };
    }
    held.push(each);
  }
  return { head, held };
}

/** The JSON of `fields`, with more members whose values are JSON already. Undefined ones are left out. */
export function withRaw(fields: object, raw: Readonly<Record<string, string | undefined>>): string {
  const members = Object.entries(raw).flatMap(([key, text]) => (text === undefined ? [] : `"${key}":${text}`));
  return `{${[JSON.stringify(fields).slice(1, -1), ...members].filter(Boolean).join()}}`;
}
