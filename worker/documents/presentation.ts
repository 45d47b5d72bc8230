import { withPointers } from '../../shared/documents/document.ts';
import { mapEnv } from '../../shared/release/secret/env.ts';
import { DOCUMENTS, type DocumentRef } from '../../shared/apiserver/meta/document-kinds.ts';
import { pointerOf } from '../../shared/documents/pointer.ts';
import { membersOf, withMembers } from '../../shared/documents/stack.ts';
import { changesBetween, changeType } from '../../shared/documents/write.ts';
import type { Path } from '../../shared/apiserver/fields/path.ts';
import { valueAt } from '../../shared/apiserver/merge/select.ts';
import { SCHEMALESS } from '../../shared/apiserver/schema/schema.ts';
import { MASK } from '../../shared/release/secret/mask.ts';
import { type Json, type JsonObject, withIn } from '../../shared/value/json.ts';
import type { Caller } from '../access/caller.ts';
import type { Env } from '../platform/env.ts';
import { unseal } from './sealing.ts';

export interface PlannedChange {
  readonly field: string;
  readonly type: 'add' | 'change' | 'remove';
  readonly from?: Json;
  readonly to?: Json;
}

/** The one way from a stored document to what a caller sees of it. */
export class Presentation {
  readonly #env: Env;
  readonly #caller: Caller;

  constructor(env: Env, caller: Caller) {
    this.#env = env;
    this.#caller = caller;
  }

  async document(ref: DocumentRef, stored: JsonObject): Promise<JsonObject> {
    if (ref.kind !== 'Stack') return withPointers(await this.values(ref, stored));
    const members = membersOf(stored);
    const visible = members.filter((member) => this.#caller.may('read', DOCUMENTS, member));
    return visible.length === members.length
      ? stored
      : withIn(withMembers(stored, visible), ['status', 'hidesMembers'], true);
  }

  /** With the values under spec.env in the clear, or masked. */
  async values(ref: DocumentRef, stored: JsonObject): Promise<JsonObject> {
    return this.#caller.may('secrets', DOCUMENTS, ref) ? unseal(this.#env, ref, stored) : mapEnv(stored, () => MASK);
  }

  async plan(
    ref: DocumentRef,
    before: JsonObject | undefined,
    after: JsonObject | undefined,
  ): Promise<PlannedChange[]> {
    const changes = changesBetween(before, after);
    if (changes.length === 0) return [];
    const [was, is] = await Promise.all([this.values(ref, before ?? {}), this.values(ref, after ?? {})]);
    const at = (document: JsonObject, path: Path): Json | undefined => valueAt(document, path, SCHEMALESS);
    return changes.map((change) => ({
      field: pointerOf(change.path),
      type: changeType(change),
      from: at(was, change.path),
      to: at(is, change.path),
    }));
  }
}
