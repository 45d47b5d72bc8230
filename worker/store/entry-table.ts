import { CRD, type GroupKind, kindKey, type ObjectRef } from '../../shared/apiserver/meta/object-ref.ts';
import type { Entry, Selection, Version } from './records.ts';

type Row = Record<'group' | 'kind' | 'namespace' | 'name' | 'version' | 'seen_at', string> &
  Record<'revision' | 'live' | 'sequence', number>;

const NAME = '"group", kind, namespace, name';

/** A catalog's row for every Resource that was ever written. Those of deleted objects stay, to guard their order. */
export class EntryTable {
  static readonly TABLE = `
    CREATE TABLE entries (
      "group" TEXT NOT NULL, kind TEXT NOT NULL, namespace TEXT NOT NULL, name TEXT NOT NULL,
      revision INTEGER NOT NULL, version TEXT NOT NULL, live INTEGER NOT NULL, sequence INTEGER NOT NULL,
      seen_at TEXT NOT NULL, defines TEXT,
      PRIMARY KEY (${NAME})
    ) WITHOUT ROWID;
    CREATE INDEX entries_by_namespace ON entries (namespace);
    CREATE INDEX entries_by_definition ON entries (defines) WHERE defines IS NOT NULL;`;

  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
  }

  get(ref: ObjectRef): Entry | undefined {
    return this.#select(`(${NAME}) = (?, ?, ?, ?)`, nameOf(ref))[0];
  }

  definitionOf(kind: GroupKind): Entry | undefined {
    const [known] = this.#select('defines = ? ORDER BY sequence DESC LIMIT 1', [kindKey(kind)]);
    if (known) return known;
    // Of a CRD that the mirror could not take, only the name is known, and so the group.
    const isUnread = `"group" = ? AND kind = ? AND NOT live AND json_extract(version, '$.doubt') IS NOT NULL`;
    const isOfGroup = "substr(name, instr(name, '.') + 1) = ?";
    return this.#select(`${isUnread} AND ${isOfGroup} LIMIT 1`, [CRD.group, CRD.kind, kind.group])[0];
  }

  kindDefinedBy(ref: ObjectRef): GroupKind | undefined {
    const query = `SELECT defines FROM entries WHERE (${NAME}) = (?, ?, ?, ?) AND defines IS NOT NULL`;
    const [group, kind] =
      this.#sql
        .exec<{ defines: string }>(query, ...nameOf(ref))
        .toArray()[0]
        ?.defines.split('/') ?? [];
    return group === undefined || kind === undefined ? undefined : { group, kind };
  }

  /** In the order of their names, deleted ones included if asked for. */
  page(selection: Partial<Selection>, after: ObjectRef | undefined, withDeleted: boolean, most: number): Entry[] {
    const { terms, values } = conditionOf(selection);
    if (after) {
      // Comparing only the columns that the selection leaves open lets SQLite start at the right place.
      const open = NAME_COLUMNS.slice(NAME_COLUMNS.findIndex((column) => !isSelected(selection, column)));
      terms.push(`(${open.map((column) => `"${column}"`).join()}) > (${open.map(() => '?').join()})`);
      values.push(...open.map((column) => after[column]));
    }
    if (!withDeleted) terms.push('live');
    return this.#select(`${terms.join(' AND ')} ORDER BY ${NAME} LIMIT ?`, [...values, most]);
  }

  holdsAnyIn(namespace: string): boolean {
    return this.#select('namespace = ? AND live LIMIT 1', [namespace]).length > 0;
  }

  lastChangeIn(group: string): number {
    const query = 'SELECT coalesce(max(sequence), 0) AS last FROM entries WHERE "group" = ?';
    return this.#sql.exec<{ last: number }>(query, group).one().last;
  }

  count(): number {
    return this.#sql.exec<{ count: number }>('SELECT count(*) AS count FROM entries WHERE live').one().count;
  }

  put({ ref, revision, version, exists, sequence, seenAt }: Entry, defines: string | undefined): void {
    this.#sql.exec(
      `INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
       ON CONFLICT DO UPDATE SET revision = ?5, version = ?6, live = ?7, sequence = ?8, seen_at = ?9, defines = ?10`,
      ...nameOf(ref),
      revision,
      JSON.stringify(version),
      Number(exists),
      sequence,
      seenAt,
      defines ?? null,
    );
  }

  writtenBy(sender: string): Entry[] {
    return this.#select("json_extract(version, '$.sender') = ?", [sender]);
  }

  setVersion(ref: ObjectRef, version: Version): void {
    const query = `UPDATE entries SET version = ? WHERE (${NAME}) = (?, ?, ?, ?)`;
    this.#sql.exec(query, JSON.stringify(version), ...nameOf(ref));
  }

  touch(ref: ObjectRef, seenAt: string): void {
    this.#sql.exec(`UPDATE entries SET seen_at = ? WHERE (${NAME}) = (?, ?, ?, ?)`, seenAt, ...nameOf(ref));
  }

  #select(condition: string, values: readonly (string | number)[]): Entry[] {
    const rows = this.#sql.exec<Row>(`SELECT * FROM entries WHERE ${condition}`, ...values).toArray();
    return rows.map(({ group, kind, namespace, name, revision, version, live, sequence, seen_at }) => ({
      ref: { group, kind, namespace, name },
      revision,
      version: JSON.parse(version) as Version,
      exists: live === 1,
      sequence,
      seenAt: seen_at,
    }));
  }
}

const NAME_COLUMNS = ['group', 'kind', 'namespace', 'name'] as const;

function isSelected(selection: Partial<Selection>, column: keyof ObjectRef): boolean {
  return column !== 'name' && selection[column] !== undefined;
}

function nameOf(ref: ObjectRef): string[] {
  return NAME_COLUMNS.map((column) => ref[column]);
}

/** SQL terms to be joined by AND, for any table with the columns of a selection. */
export function conditionOf(selection: Partial<Selection>): { terms: string[]; values: string[] } {
  const given = (['group', 'kind', 'namespace'] as const).filter((column) => isSelected(selection, column));
  return {
    terms: ['TRUE', ...given.map((column) => `"${column}" = ?`)],
    values: given.map((column) => selection[column] ?? ''),
  };
}
