import type { Address } from '../store/records.ts';
import { type Answer, answer, valueOf } from '../store/remote.ts';
import { Resource } from '../store/resource.ts';
import { type DocumentCommand, type Done, decide as decideOnDocument } from './decisions.ts';
import type { Commanded } from './document-store.ts';
import type { StackOrder } from './stack-plan.ts';
import { StackWriter, type StackWritten } from './stack-writer.ts';

/** A Resource that can also be a plain document. The Worker binds this class, for objects of every kind. */
export class DocumentResource extends Resource implements Commanded {
  readonly #stack = new StackWriter(this.env);

  /** A change to an app or a database. */
  document(address: Address, command: DocumentCommand): Promise<Answer<Done>> {
    return answer(() => this.change(address, (moment) => decideOnDocument(moment, command)));
  }

  /** Applies or deletes the stack that this is, and with it its members. */
  stack(address: Address, order: StackOrder): Promise<Answer<StackWritten>> {
    return answer(() => this.#stack.write(order, async (command) => valueOf(await this.document(address, command))));
  }
}
