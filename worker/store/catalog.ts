import { DurableObject } from 'cloudflare:workers';
import { CRD, type GroupKind, NAMESPACE, type ObjectRef, sameKind } from '../../shared/apiserver/meta/object-ref.ts';
import { DOCUMENTS } from '../../shared/apiserver/meta/document-kinds.ts';
import { type Coverage, type Scope, WHOLE_LISTING } from '../../shared/release/live/coverage.ts';
import type { ClusterMode } from '../../shared/protocol/cluster.ts';
import { stringifyJson } from '../../shared/value/json-text.ts';
import { askControl } from '../access/control-client.ts';
import type { Env } from '../platform/env.ts';
import { ChangeLog, expired } from './change-log.ts';
import { CoverageBook } from './coverage-book.ts';
import { EntryTable } from './entry-table.ts';
import { ensureFormatted, isFormatted } from './format.ts';
import { type Asker, Lookups } from './lookups.ts';
import { MirrorGate, type NamedOffer, type Origin, type Triaged } from './mirror-gate.ts';
import {
  type Address,
  type LogEntry,
  type Entry,
  type Found,
  fillPage,
  type Head,
  type Held,
  type NamedText,
  PAGE_CHARACTERS,
  PARTS,
  type Part,
  type Presence,
  type Selection,
  type State,
  sizeOf,
} from './records.ts';
import { alreadyInUse, clusterGone, noSuchCluster, requireMode } from './refusals.ts';
import { type Answer, answer } from './remote.ts';
import { Removals } from './removals.ts';
import { ServerBook, type ServerTexts, type StructureText } from './server-book.ts';
import type { ServerInfo } from '../../shared/apiserver/schema/server.ts';
import { Texts } from './texts.ts';

const ENTRIES_AT_ONCE = 1000;
const RETRY_MS = 5000;

export interface ReadQuery {
  /** Objects by name, or the CRDs that define custom kinds. */
  readonly wanted: readonly (ObjectRef | { readonly definitionOf: GroupKind })[];
  readonly parts: readonly Part[];
  /** The mode to answer in if the cluster does not exist, for a write that is about to create it. */
  readonly assume?: ClusterMode;
  /** The scopes whose `listings` are wanted. */
  readonly scopes?: readonly Scope[];
  /** The API group whose `lastChange` is wanted. */
  readonly lastChangeIn?: string;
}

export interface ScanQuery {
  readonly selection: Partial<Selection>;
  readonly after?: ObjectRef;
  readonly parts: readonly Part[];
  readonly withDeleted?: boolean;
}

export interface Reading {
  readonly head: Head | undefined;
  readonly found: readonly Found[];
  /** The oldest confirmation that the answers rest on. */
  readonly oldest: string | undefined;
  /** What the data is worth for each scope that was asked about. */
  readonly listings?: readonly Presence[];
  /** The sequence of the last write to, or deletion of, an object in the group that was asked about. */
  readonly lastChange?: number;
}

export interface Scanned extends Reading {
  readonly found: readonly Held[];
  readonly presence: Presence;
  readonly more: boolean;
}

export interface ObjectsPage {
  readonly head: Head | undefined;
  readonly found: readonly NamedText[];
  readonly more: boolean;
}

export interface Triage extends Triaged {
  readonly head: Head;
}

/** One cluster's read copy of all its Resources, with its coverage and its recent changes. */
export class Catalog extends DurableObject<Env> {
  readonly #storage = this.ctx.storage;
  readonly #texts = new Texts(this.#storage.sql);
  readonly #entries = new EntryTable(this.#storage.sql);
  readonly #coverage = new CoverageBook(this.#texts);
  readonly #gate = new MirrorGate(this.#storage.kv, this.#entries, this.#coverage);
  readonly #server = new ServerBook(this.#storage.kv);
  readonly #log = new ChangeLog(this.#storage, this.#texts);
  readonly #removals = new Removals(this.#storage.sql, this.env);
  #removing: Promise<void> | undefined;

  read({ wanted, parts, assume, scopes, lastChangeIn }: ReadQuery, asker: Asker): Promise<Answer<Reading>> {
    return answer(() => {
      const head = this.#head();
      const lookups = this.#lookups(head ?? (assume && { mode: assume }), asker);
      const found = fillPage(
        lazily(wanted, (each) => {
          if ('name' in each) return this.#found(each, head && this.#entries.get(each), parts, lookups);
          const entry = head && this.#entries.definitionOf(each.definitionOf);
          return this.#found(entry?.ref ?? { ...CRD, namespace: '', name: '' }, entry, parts, lookups);
        }),
        sizeOf,
      );
      const lastChange = head && lastChangeIn !== undefined ? this.#entries.lastChangeIn(lastChangeIn) : undefined;
      const listings = scopes?.map((scope) => lookups.of({ ...scope, name: WHOLE_LISTING }));
      return { head, found, listings, oldest: lookups.oldest, lastChange };
    });
  }

  scan({ selection, after, parts, withDeleted = false }: ScanQuery, asker: Asker): Promise<Answer<Scanned>> {
    return answer(() => {
      const head = this.#head();
      const lookups = this.#lookups(head, asker);
      const entries = head ? this.#entries.page(selection, after, withDeleted, ENTRIES_AT_ONCE) : [];
      const held = lazily(entries, (entry) => ({ ...this.#found(entry.ref, entry, parts, lookups), entry }));
      const found = fillPage(held, sizeOf);
      const { group = '', kind = '', namespace = '' } = selection;
      const presence = this.#lookups(head, asker).of({ group, kind, namespace, name: '' });
      const more = found.length < entries.length || entries.length === ENTRIES_AT_ONCE;
      return { head, found, presence, more, oldest: lookups.oldest };
    });
  }

  /** As `scan`, for the objects of one kind and nothing else, in a fraction of the time. */
  objects(selection: Selection, after: ObjectRef | undefined): Promise<Answer<ObjectsPage>> {
    return answer(() => {
      const head = this.#head();
      const sizeOfText = ([, , object]: NamedText): number => object.length;
      const found = head ? fillPage(this.#entries.objects(selection, after), sizeOfText) : [];
      return { head, found, more: found.reduce((sum, each) => sum + sizeOfText(each), 0) >= PAGE_CHARACTERS };
    });
  }

  status(cluster: string): Promise<Answer<{ head: Head; coverage: Coverage; objects: number }>> {
    return answer(() => {
      const head = this.#head();
      if (!head) throw noSuchCluster(cluster);
      return { head, coverage: this.#coverage.whole, objects: this.#entries.count() };
    });
  }

  /** The changes after `sequence`, waiting up to `waitMs` for one. */
  changes(
    selection: Partial<Selection>,
    sequence: number,
    waitMs: number,
  ): Promise<Answer<{ changes: LogEntry[]; sequence: number }>> {
    return answer(async () => {
      const deadline = Date.now() + waitMs;
      for (let batch = { changes: [] as LogEntry[], sequence }; ; await this.#log.next(deadline - Date.now())) {
        const head = this.#head();
        if (head) batch = this.#log.after(selection, batch.sequence, head.sequence);
        else if (batch.sequence !== 0) throw expired(sequence);
        if (batch.changes.length > 0 || Date.now() >= deadline) return batch;
      }
    });
  }

  /** Creates the cluster if need be, and throws unless it is of that mode. */
  claim(cluster: string, mode: ClusterMode): Promise<Answer<Head>> {
    return answer(() => this.#claim(cluster, mode));
  }

  /** Takes a Resource's states, oldest first, and skips those that it has. False if the cluster has been deleted. */
  publish(address: Address, states: readonly State[]): Promise<Answer<boolean>> {
    return answer(() => this.#publish(address, states));
  }

  /** Settles the offers of a sync that would change nothing, so that their Resources can sleep on. */
  triage(cluster: string, offers: readonly NamedOffer[], origin: Origin): Promise<Answer<Triage>> {
    return answer(async () => {
      const [held, { mark }] = [this.#head(), origin];
      if (mark && (mark.epoch !== held?.epoch || mark.sequence > held.sequence)) throw clusterGone(cluster);
      const head = await this.#claim(cluster, 'mirror');
      return { head, ...this.#gate.triage(cluster, offers, origin) };
    });
  }

  /** Empty if the cluster does not exist. */
  coverage(): Promise<Answer<Coverage>> {
    return answer(() => (this.#head() ? this.#coverage.whole : { listings: [] }));
  }

  vouch(cluster: string, epoch: string, coverage: Coverage): Promise<Answer<void>> {
    return answer(() => {
      if (this.#head()?.epoch !== epoch) throw clusterGone(cluster);
      this.#coverage.add(coverage);
    });
  }

  /** With the structures of these API versions, or of all. */
  server(apiVersions?: readonly string[]): Promise<Answer<ServerTexts | undefined>> {
    return answer(() => this.#head() && this.#server.read(apiVersions));
  }

  /** Answers with the API versions whose structure is still wanted. */
  recordServer(
    cluster: string,
    epoch: string,
    server: ServerInfo,
    structures: readonly StructureText[],
  ): Promise<Answer<string[]>> {
    return answer(() => {
      const head = this.#head();
      if (head?.epoch !== epoch) throw clusterGone(cluster);
      const { key, wanted } = this.#server.record(server, structures);
      if (key !== head.server) this.#storage.kv.put('head', { ...head, server: key } satisfies Head);
      return wanted;
    });
  }

  /** Creates the cluster, which answers `unknown` until `finishRestore`, or goes on with the same export. */
  startRestore(cluster: string, mode: ClusterMode, id: string): Promise<Answer<Head>> {
    return answer(async () => {
      const head = this.#head() ?? (await this.#create(cluster, { mode, restore: { id, finished: false } }));
      if (head.restore?.id !== id || head.mode !== mode) throw alreadyInUse(cluster);
      return head;
    });
  }

  finishRestore(cluster: string, epoch: string, coverage: Coverage): Promise<Answer<void>> {
    return answer(() => {
      const head = this.#head();
      if (head?.epoch !== epoch || !head.restore) throw clusterGone(cluster);
      if (head.restore.finished) return;
      this.#coverage.add(coverage);
      this.#storage.kv.put('head', { ...head, restore: { ...head.restore, finished: true } } satisfies Head);
    });
  }

  /** Forgets the cluster at once, and erases its Resources soon after. Answers how many objects it had, if it existed. */
  destroy(cluster: string): Promise<Answer<number | undefined>> {
    return answer(async () => {
      const head = this.#head();
      const objects = head && this.#entries.count();
      if (head) {
        this.#removals.eraseResources(cluster, head.epoch);
        this.#coverage.clear();
        this.#gate.forget();
        this.#server.clear();
        this.#storage.sql.exec('DELETE FROM entries; DELETE FROM texts; DELETE FROM changes;');
        this.#storage.kv.delete('head');
        this.#remindOfRemovals(RETRY_MS);
        this.#log.wake();
      }
      await this.#tellControl(cluster, () => this.#head() !== undefined);
      await this.#removeSome();
      return objects;
    });
  }

  /** Deletes what a deleted Namespace or CRD held, as far as one request can. The alarm does the rest. */
  collectGarbage(): Promise<Answer<void>> {
    return answer(() => this.#removeSome());
  }

  override async alarm(): Promise<void> {
    // The runtime gives up on an alarm that keeps failing, so the next one is set first.
    this.#remindOfRemovals(RETRY_MS);
    await this.#removeSome();
  }

  #head(): Head | undefined {
    return isFormatted(this.#storage) ? this.#storage.kv.get<Head>('head') : undefined;
  }

  #lookups(head: Pick<Head, 'mode' | 'restore'> | undefined, asker: Asker): Lookups {
    const holdsAnyIn = (namespace: string): boolean =>
      this.#head() !== undefined && this.#entries.holdsAnyIn(namespace);
    return new Lookups({ head, coverageOf: (kind) => this.#coverage.of(kind), holdsAnyIn }, asker);
  }

  #found(ref: ObjectRef, entry: Entry | undefined, parts: readonly Part[], lookups: Lookups): Found {
    const lookup = lookups.of(ref, entry);
    const presence: Presence = lookup.state === 'present' ? { state: 'present' } : lookup;
    const texts = entry && Object.fromEntries(parts.map((part) => [part, this.#texts.get(entry.sequence, part)]));
    const implied = lookup.state === 'present' && !entry?.exists && { object: stringifyJson(lookup.object) };
    return { presence, entry, ...texts, ...implied };
  }

  async #claim(cluster: string, mode: ClusterMode): Promise<Head> {
    const head = this.#head() ?? (await this.#create(cluster, { mode }));
    requireMode(cluster, head, mode);
    return head;
  }

  async #create(cluster: string, wanted: Pick<Head, 'mode' | 'restore'>): Promise<Head> {
    if (cluster !== DOCUMENTS) await this.#tellControl(cluster, () => true);
    // Starting from the time makes an object's own resourceVersion, or a deleted cluster's, too old to watch from.
    const head = this.#head() ?? { ...wanted, epoch: crypto.randomUUID(), sequence: Date.now() };
    if (this.#head()) return head;
    ensureFormatted(this.#storage, Texts.TABLE + EntryTable.TABLE + ChangeLog.TABLE + Removals.TABLE);
    this.#storage.kv.put('head', head);
    this.#log.start(head.sequence);
    return head;
  }

  /** Other calls wait meanwhile, so that a creation and a deletion cannot reach Control in the wrong order. */
  #tellControl(cluster: string, exists: () => boolean): Promise<void> {
    return this.ctx.blockConcurrencyWhile(() =>
      askControl(this.env, (control) => (exists() ? control.addCluster(cluster) : control.removeCluster(cluster))),
    );
  }

  #publish(address: Address, states: readonly State[]): boolean {
    return this.#storage.transactionSync(() => {
      let head = this.#head();
      if (head?.epoch !== address.epoch) return false;
      for (const state of states) head = this.#take(head, address, state);
      this.#storage.kv.put('head', head);
      return true;
    });
  }

  #take(head: Head, address: Address, state: State): Head {
    const { ref } = address;
    const before = this.#entries.get(ref);
    if (before && before.revision >= state.revision) return head;
    const { revision, seenAt } = state;
    const version = this.#gate.vetted(state.version);
    const entry = { ref, revision, version, exists: state.object !== undefined, sequence: head.sequence + 1, seenAt };
    if (head.mode === 'standalone' && before?.exists && !entry.exists) this.#deleteContents(address);
    for (const part of PARTS) this.#texts.add(entry.sequence, part, state[part] ?? '');
    if (before) this.#texts.remove(before.sequence, 'object');
    this.#entries.put(entry, state.defines);
    this.#log.record(entry, before);
    const isHearsay = head.mode === 'mirror' && !version.firsthand;
    // The expiry of a deletion's history, for one, changes nothing that a sync saw.
    const disturbs = isHearsay && (entry.exists || version.doubt !== undefined || before?.exists === true);
    return { ...head, sequence: entry.sequence, ...(disturbs && { disturbedAt: entry.sequence }) };
  }

  /** A standalone cluster has no controllers to empty a Namespace, or to delete a CRD's objects. */
  #deleteContents({ cluster, epoch, ref }: Address): void {
    const contents = sameKind(ref, NAMESPACE) ? { namespace: ref.name } : this.#entries.kindDefinedBy(ref);
    if (!contents) return;
    this.#removals.deleteObjects(cluster, epoch, contents);
    this.#remindOfRemovals(RETRY_MS);
  }

  #remindOfRemovals(afterMs: number): void {
    void this.#storage.setAlarm(Date.now() + afterMs);
  }

  async #removeSome(): Promise<void> {
    while (this.#removing) await this.#removing;
    if (!isFormatted(this.#storage)) return this.#storage.deleteAlarm();
    this.#removing = this.#removals
      .visitSome((address, states) => this.#publish(address, states))
      .finally(() => {
        this.#removing = undefined;
      });
    await this.#removing;
    if (this.#removals.pending) return this.#remindOfRemovals(0);
    await Promise.all([this.#storage.deleteAlarm(), this.#head() ? undefined : this.#storage.deleteAll()]);
  }
}

function* lazily<T, R>(items: Iterable<T>, map: (item: T) => R): Generator<R> {
  for (const item of items) yield map(item);
}
