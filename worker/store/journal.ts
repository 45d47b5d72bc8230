import { sameKind } from '../../shared/apiserver/meta/object-ref.ts';
import type { Env } from '../platform/env.ts';
import { ensureFormatted, isFormatted, type Migration } from './migrations.ts';
import { type Address, fillPage, PARTS, type State, sizeOf } from './records.ts';
import { scrub } from './scrub.ts';
import { Texts } from './texts.ts';

interface Position {
  readonly address: Address;
  readonly revision: number;
  /** The catalog has every state up to this revision. */
  readonly published: number;
  /** The revisions that are stored, oldest first: the latest, and any before it that the catalog lacks. */
  readonly kept: readonly number[];
}

/** A Resource's storage. Every method but `migrate` is synchronous, so that nothing comes between a read and a write. */
export class Journal {
  readonly #storage: DurableObjectStorage;
  readonly #texts: Texts;

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage;
    this.#texts = new Texts(storage.sql);
  }

  /** Undefined until the first write. */
  get position(): Position | undefined {
    return isFormatted(this.#storage) ? this.#storage.kv.get<Position>('position') : undefined;
  }

  latest(): State | undefined {
    const { position } = this;
    return position && this.#read(position.revision);
  }

  /** Of the latest state, in characters. */
  get size(): number {
    const { position } = this;
    return position ? this.#texts.length(position.revision, 'state') : 0;
  }

  /** Stores the state and, with it, the duty to publish it. */
  append(address: Address, state: State): void {
    this.#storage.transactionSync(() => {
      const { published = 0, kept = [] } = this.position ?? {};
      const { revision } = state;
      ensureFormatted(this.#storage, Texts.TABLE);
      this.#texts.add(revision, 'state', encode(state));
      this.#storage.kv.put('position', { address, revision, published, kept: [...kept, revision] } satisfies Position);
    });
  }

  /** As many of the states that the catalog lacks as one call can carry, oldest first. */
  unpublished(): State[] {
    return fillPage(this.#statesAfter(this.position), sizeOf);
  }

  markPublished(published: number): void {
    const { position } = this;
    if (!position || published <= position.published) return;
    const kept = position.kept.filter((revision) => revision >= published);
    for (const revision of position.kept) if (revision < published) this.#texts.remove(revision);
    this.#storage.kv.put('position', { ...position, published, kept } satisfies Position);
  }

  async migrate(migration: Migration, env: Env): Promise<void> {
    const position = this.#storage.kv.get<Position>('position');
    if (!position || !sameKind(position.address.ref, migration.kind)) return;
    for (const revision of position.kept) {
      const state = this.#read(revision);
      const next = await migration.rewrite(state, position.address.ref, env);
      this.#storage.transactionSync(() => {
        this.#texts.remove(revision);
        this.#texts.add(revision, 'state', encode({ ...state, ...next }));
      });
    }
    await scrub(this.#storage);
  }

  *#statesAfter(position: Position | undefined): Generator<State> {
    for (const revision of position?.kept ?? []) if (revision > (position?.published ?? 0)) yield this.#read(revision);
  }

  #read(revision: number): State {
    const [summary = '', ...texts] = (this.#texts.get(revision, 'state') ?? '').split('\n');
    const parts = PARTS.map((part, index) => [part, texts[index] || undefined]);
    return { ...(JSON.parse(summary) as State), ...Object.fromEntries(parts) };
  }
}

/** A line for each part, since compact JSON holds no line break. */
function encode(state: State): string {
  const { revision, version, seenAt, defines } = state;
  return [JSON.stringify({ revision, version, seenAt, defines }), ...PARTS.map((part) => state[part] ?? '')].join('\n');
}
