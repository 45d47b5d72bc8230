import { ADMISSION_GROUP, ALWAYS_LISTED, POLICY_BINDING } from '../../shared/cluster/admission/kinds.ts';
import { type Scope, WHOLE_LISTING } from '../../shared/release/live/coverage.ts';
import { type GroupKind, type ObjectRef, refKey } from '../../shared/apiserver/meta/object-ref.ts';
import { SizedCache } from '../platform/sized-cache.ts';
import type { Reading, ReadQuery } from './catalog-reader.ts';
import { CatalogClient } from './catalog-client.ts';
import { type Found, type Held, sizeOf } from './records.ts';

const KEPT_CHARACTERS = { inAll: 2 * 1024 * 1024, ofOneListing: 512 * 1024 };
const SCOPES = [...ALWAYS_LISTED, POLICY_BINDING].map((kind): Scope => ({ ...kind, namespace: '' }));

/** Webhook configurations and policies, by the state of their API group. A key never comes to mean anything else. */
const kept = new SizedCache<readonly Held[]>(KEPT_CHARACTERS.inAll);

/** The catalog as one dry run reads it. The first call brings all that admission usually asks for, so most make no other. */
export class DryRunCatalog extends CatalogClient {
  readonly #found = new Map<string, Found | undefined>();
  #groupState: string | undefined;

  /** Reads these objects. */
  async begin(wanted: readonly ObjectRef[]): Promise<Reading> {
    const reading = await this.readAll({ wanted, parts: ['object'], scopes: SCOPES, lastChangeIn: ADMISSION_GROUP });
    const { head, found, listings, lastChange } = reading;
    for (const [index, ref] of wanted.entries()) this.#found.set(refKey(ref), found[index]);
    for (const [index, scope] of SCOPES.entries()) {
      const presence = listings?.[index];
      this.#found.set(refKey({ ...scope, name: WHOLE_LISTING }), presence && { presence });
    }
    this.#groupState = head && lastChange !== undefined ? `${head.epoch}/${lastChange}` : undefined;
    return reading;
  }

  override async read(query: ReadQuery): Promise<Reading> {
    const found = query.wanted.flatMap((each) => ('name' in each && this.#found.get(refKey(each))) || []);
    const isKnown = found.length === query.wanted.length && query.parts.every((part) => part === 'object');
    return isKnown ? { head: this.head, found, oldest: this.oldest } : super.read(query);
  }

  override async *list(kind: GroupKind): AsyncGenerator<Held> {
    if (kind.group !== ADMISSION_GROUP || this.#groupState === undefined) return yield* super.list(kind);
    const key = `${this.#groupState}/${kind.kind}`;
    const known = kept.get(key);
    if (known) return yield* known;
    const all: Held[] = [];
    // An empty listing takes room too.
    let size = 1000;
    for await (const held of super.list(kind)) {
      size += sizeOf(held);
      if (size <= KEPT_CHARACTERS.ofOneListing) all.push(held);
      yield held;
    }
    if (size <= KEPT_CHARACTERS.ofOneListing) kept.set(key, all, size);
  }
}
