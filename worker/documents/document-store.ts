import { timestamp } from '../../shared/apiserver/meta/write-request.ts';
import { DOCUMENTS, type DocumentRef } from '../../shared/apiserver/meta/document-kinds.ts';
import type { Written } from '../../shared/documents/write.ts';
import type { Stamps } from '../../shared/apiserver/meta/write-request.ts';
import type { JsonObject } from '../../shared/value/json.ts';
import type { Env } from '../platform/env.ts';
import { CatalogClient } from '../store/catalog-client.ts';
import type { Address } from '../store/records.ts';
import type { Answer } from '../store/remote.ts';
import { askResource } from '../store/resource-client.ts';
import { objectOf } from '../store/state.ts';
import { attempt, type DocumentCommand, type Done, type SealedOrder } from './decisions.ts';

/** A Resource as a plain document. */
export interface Commanded {
  document(address: Address, command: DocumentCommand): Promise<Answer<Done>>;
}

export function trialStamps(): Stamps {
  return { now: timestamp(Date.now()), uid: crypto.randomUUID() };
}

/** Documents as they are stored, with their values sealed. Make one for each request. It checks no access. */
export class DocumentStore {
  readonly catalog: CatalogClient;
  #epoch: string | undefined;

  constructor(readonly env: Env) {
    this.catalog = new CatalogClient(env, DOCUMENTS);
  }

  /** From the catalog, so that no Resource wakes. */
  async read(refs: readonly DocumentRef[]): Promise<(JsonObject | undefined)[]> {
    const { head, found } = await this.catalog.readAll({ wanted: refs, parts: ['object'] });
    this.#epoch = head?.epoch;
    return found.map(objectOf);
  }

  /** What a write would do. */
  async trial(order: SealedOrder): Promise<Written & { readonly before: JsonObject | undefined }> {
    const [before] = await this.read([order.ref]);
    return { ...attempt(before, order, trialStamps()), before };
  }

  async write(order: SealedOrder): Promise<Done> {
    const { head, found } = await this.catalog.read({ wanted: [order.ref], parts: [] });
    this.#epoch = head?.epoch;
    // Trying it here keeps a refusal from leaving a Durable Object behind.
    if (!found[0]?.entry?.exists) attempt(undefined, order, trialStamps());
    return this.command(order.ref, { does: 'write', order });
  }

  async command(ref: DocumentRef, command: DocumentCommand): Promise<Done> {
    const address = await this.addressOf(ref);
    const idempotent = command.does !== 'write';
    return askResource(this.env, address, (resource: Commanded) => resource.document(address, command), { idempotent });
  }

  async addressOf(ref: DocumentRef): Promise<Address> {
    this.#epoch ??= (await this.catalog.ask((catalog) => catalog.claim(DOCUMENTS, 'standalone'))).epoch;
    return { cluster: DOCUMENTS, epoch: this.#epoch, ref };
  }
}
