import { DurableObject } from 'cloudflare:workers';
import { DOCUMENTS } from '../../shared/apiserver/meta/document-kinds.ts';
import type { TokenRecord, TrustRule } from '../../shared/protocol/access.ts';
import type { Env } from '../platform/env.ts';

/** Of its own tables, which no migration has changed. */
const FORMAT = 1;
const RETRY_MS = 60_000;

export type KeyPurpose = 'digest' | 'encryption';

/** The one object that knows the clusters, the tokens, the trust rules and the keys. */
export class Control extends DurableObject<Env> {
  readonly #sql = this.ctx.storage.sql;

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env);
    const format = ctx.storage.kv.get<number>('format');
    if (format === FORMAT) return;
    if (format !== undefined) throw new Error(`access data has format ${format}, and this release reads ${FORMAT}`);
    this.#sql.exec(`
      CREATE TABLE clusters (name TEXT PRIMARY KEY);
      CREATE TABLE tokens (name TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, record TEXT NOT NULL);
      CREATE TABLE trust_rules (name TEXT PRIMARY KEY, record TEXT NOT NULL);
    `);
    ctx.storage.kv.put('format', FORMAT);
  }

  /** Random, made on first use and never changed, so it outlives any admin token. */
  key(purpose: KeyPurpose): Uint8Array<ArrayBuffer> {
    const stored = this.ctx.storage.kv.get<Uint8Array<ArrayBuffer>>(`key:${purpose}`);
    if (stored) return stored;
    const key = crypto.getRandomValues(new Uint8Array(32));
    this.ctx.storage.kv.put(`key:${purpose}`, key);
    return key;
  }

  clusters(): string[] {
    const rows = this.#sql.exec<{ name: string }>('SELECT name FROM clusters ORDER BY name');
    return rows.toArray().map(({ name }) => name);
  }

  /** Has every catalog woken soon, so that one that nobody asks is migrated too. Answers with their names. */
  wakeCatalogs(): string[] {
    void this.ctx.storage.setAlarm(Date.now());
    return [DOCUMENTS, ...this.clusters()];
  }

  override async alarm(): Promise<void> {
    // The runtime gives up on an alarm that keeps failing, so the next one is set first.
    void this.ctx.storage.setAlarm(Date.now() + RETRY_MS);
    const catalogs = this.env.CATALOG as unknown as { getByName(name: string): { coverage(): Promise<unknown> } };
    for (const name of [DOCUMENTS, ...this.clusters()]) await catalogs.getByName(name).coverage();
    await this.ctx.storage.deleteAlarm();
  }

  addCluster(name: string): void {
    this.#sql.exec('INSERT OR IGNORE INTO clusters VALUES (?)', name);
  }

  removeCluster(name: string): void {
    this.#sql.exec('DELETE FROM clusters WHERE name = ?', name);
  }

  tokens(): TokenRecord[] {
    return this.#records('SELECT record FROM tokens ORDER BY name');
  }

  token(hash: string): TokenRecord | undefined {
    return this.#records<TokenRecord>('SELECT record FROM tokens WHERE hash = ?', hash)[0];
  }

  /** False if another token has the name. */
  addToken(hash: string, token: TokenRecord): boolean {
    this.#sql.exec('INSERT OR IGNORE INTO tokens VALUES (?, ?, ?)', token.name, hash, JSON.stringify(token));
    return this.token(hash) !== undefined;
  }

  removeToken(name: string): TokenRecord | undefined {
    return this.#records<TokenRecord>('DELETE FROM tokens WHERE name = ? RETURNING record', name)[0];
  }

  trustRules(): TrustRule[] {
    return this.#records('SELECT record FROM trust_rules ORDER BY name');
  }

  setTrustRule(rule: TrustRule): void {
    this.#sql.exec('INSERT OR REPLACE INTO trust_rules VALUES (?, ?)', rule.name, JSON.stringify(rule));
  }

  removeTrustRule(name: string): TrustRule | undefined {
    return this.#records<TrustRule>('DELETE FROM trust_rules WHERE name = ? RETURNING record', name)[0];
  }

  #records<T>(query: string, ...values: string[]): T[] {
    const rows = this.#sql.exec<{ record: string }>(query, ...values);
    return rows.toArray().map(({ record }) => JSON.parse(record) as T);
  }
}
