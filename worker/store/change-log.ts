import { ApiError } from '../../shared/apiserver/meta/status.ts';
import { conditionOf } from './entry-table.ts';
import { type LogEntry, type Entry, fillPage, type Selection } from './records.ts';
import type { Texts } from './texts.ts';

/** How far back a watch can resume: this many changes, or fewer if the states that they replaced are large. */
const KEPT = { changes: 2000, characters: 64 * 1024 * 1024 };
const CHANGES_AT_ONCE = 500;

type Row = { sequence: number; type: LogEntry['type']; previous: number | null; size: number };

/** The extent of the log. */
interface Span {
  /** The cluster's first sequence. */
  readonly start: number;
  /** The log is whole for every sequence after this one. */
  readonly floor: number;
  readonly characters: number;
}

/** A catalog's recent changes, for watches. It keeps a replaced object's text for as long as a change refers to it. */
export class ChangeLog {
  static readonly TABLE = `
    CREATE TABLE changes (
      sequence INTEGER PRIMARY KEY, "group" TEXT NOT NULL, kind TEXT NOT NULL, namespace TEXT NOT NULL,
      type TEXT NOT NULL, previous INTEGER, size INTEGER NOT NULL
    );`;

  readonly #storage: DurableObjectStorage;
  readonly #texts: Texts;
  readonly #waiting = new Set<() => void>();

  constructor(storage: DurableObjectStorage, texts: Texts) {
    this.#storage = storage;
    this.#texts = texts;
  }

  start(sequence: number): void {
    this.#storage.kv.put('changes', { start: sequence, floor: sequence, characters: 0 } satisfies Span);
  }

  record(entry: Entry, before: Entry | undefined): void {
    const previous = before?.exists ? before.sequence : null;
    if (!entry.exists && previous === null) return;
    const type = !entry.exists ? 'DELETED' : previous === null ? 'ADDED' : 'MODIFIED';
    const size = previous === null ? 0 : this.#texts.length(previous, 'object');
    const { group, kind, namespace } = entry.ref;
    const values = [entry.sequence, group, kind, namespace, type, previous, size];
    this.#storage.sql.exec('INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?)', ...values);
    this.#trim(entry.sequence, size);
    this.wake();
  }

  /** The changes to a selection, and how far they reach. A sequence of 0 is the cluster's beginning. */
  after(selection: Partial<Selection>, sequence: number, latest: number): { changes: LogEntry[]; sequence: number } {
    const { start, floor } = this.#span;
    if ((sequence || start) < floor || sequence > latest) throw expired(sequence);
    const { terms, values } = conditionOf(selection);
    const query = `SELECT * FROM changes WHERE ${terms.join(' AND ')} AND sequence > ? ORDER BY sequence LIMIT ?`;
    const rows = this.#storage.sql.exec<Row>(query, ...values, sequence, CHANGES_AT_ONCE).toArray();
    const changes = fillPage(this.#withTexts(rows), ({ object, previous = '' }) => object.length + previous.length);
    const isAll = changes.length === rows.length && rows.length < CHANGES_AT_ONCE;
    return { changes, sequence: isAll ? latest : (changes.at(-1)?.sequence ?? sequence) };
  }

  /** Resolves at the next change to anything, or after that long. */
  next(waitMs: number): Promise<void> {
    return new Promise((resolve) => {
      const done = (): void => {
        clearTimeout(timer);
        this.#waiting.delete(done);
        resolve();
      };
      const timer = setTimeout(done, waitMs);
      this.#waiting.add(done);
    });
  }

  wake(): void {
    for (const done of this.#waiting) done();
  }

  get #span(): Span {
    return this.#storage.kv.get<Span>('changes') ?? { start: 0, floor: 0, characters: 0 };
  }

  *#withTexts(rows: readonly Row[]): Generator<LogEntry> {
    for (const { sequence, type, previous } of rows) {
      const before = previous === null ? undefined : this.#texts.get(previous, 'object');
      const object = (type === 'DELETED' ? before : this.#texts.get(sequence, 'object')) ?? '';
      yield { sequence, type, object, ...(type === 'MODIFIED' && { previous: before }) };
    }
  }

  #trim(latest: number, added: number): void {
    const span = this.#span;
    let { floor } = span;
    let characters = span.characters + added;
    for (;;) {
      const [oldest] = this.#storage.sql.exec<Row>('SELECT * FROM changes ORDER BY sequence LIMIT 1').toArray();
      if (!oldest || (latest - oldest.sequence < KEPT.changes && characters <= KEPT.characters)) break;
      this.#storage.sql.exec('DELETE FROM changes WHERE sequence = ?', oldest.sequence);
      if (oldest.previous !== null) this.#texts.remove(oldest.previous);
      floor = oldest.sequence;
      characters -= oldest.size;
    }
    this.#storage.kv.put('changes', { ...span, floor, characters } satisfies Span);
  }
}

export function expired(sequence: number): ApiError {
  return new ApiError(410, 'Expired', `too old resource version: ${sequence}`);
}
