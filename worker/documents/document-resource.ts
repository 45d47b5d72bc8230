import type { Address } from '../store/records.ts';
import { type Answer, answer, valueOf } from '../store/remote.ts';
import { Resource } from '../store/resource.ts';
import { decide as decideOnDocument, type DocumentCommand, type Done } from './decisions.ts';
import { type Commanded, DocumentStore } from './document-store.ts';
import type { StackOrder } from './stack-plan.ts';
import { type StackWritten, writeStack } from './stack-writer.ts';

/** A Resource that can also be a plain document. The Worker binds this class, for objects of every kind. */
export class DocumentResource extends Resource implements Commanded {
  #lastStackWrite: Promise<unknown> = Promise.resolve();

  /** A change to an app or a database. */
  document(address: Address, command: DocumentCommand): Promise<Answer<Done>> {
    return answer(() => this.change(address, (moment) => decideOnDocument(moment, command)));
  }

  /** Applies or deletes the stack that this is, and with it its members. Such writes are made one after another. */
  stack(address: Address, order: StackOrder): Promise<Answer<StackWritten>> {
    const own = async (command: DocumentCommand): Promise<Done> => valueOf(await this.document(address, command));
    const written = this.#lastStackWrite.then(() => writeStack(new DocumentStore(this.env), order, own));
    this.#lastStackWrite = written.catch(() => undefined);
    return answer(() => written);
  }
}
