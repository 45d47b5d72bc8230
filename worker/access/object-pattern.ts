import type { GroupKind, ObjectRef } from '../../shared/apiserver/meta/object-ref.ts';
import { matchesWildcard } from '../../shared/value/text/wildcard.ts';

/** `KIND[.GROUP][:[NAMESPACE/]NAME]`. Names may hold colons, as RBAC's do, but never a slash. */
export const OBJECT_PATTERN = /^([A-Za-z0-9*][A-Za-z0-9*.-]*)(?::(?:([a-z0-9*-]*)\/)?([^/\s]+))?$/;

/** The objects of one kind: in one namespace, or everywhere if none is given. */
export interface Collection extends GroupKind {
  readonly namespace?: string | undefined;
}

export class ObjectPattern {
  readonly #kind: string;
  readonly #namespace: string;
  readonly #name: string;

  constructor(text: string) {
    const [, kind, namespace = '*', name = '*'] = OBJECT_PATTERN.exec(text) ?? [];
    if (kind === undefined) throw new Error('a stored object pattern is malformed');
    this.#kind = kind.toLowerCase();
    this.#namespace = namespace;
    this.#name = name;
  }

  get matchesEverything(): boolean {
    return this.#kind === '*' && this.#namespace === '*' && this.#name === '*';
  }

  matches(ref: ObjectRef): boolean {
    return this.matchesSomeOf(ref) && matchesWildcard(this.#name, ref.name);
  }

  matchesSomeOf({ group, kind, namespace }: Collection): boolean {
    const spelled = this.#kind.includes('.') ? `${kind}.${group}` : kind;
    if (!matchesWildcard(this.#kind, spelled.toLowerCase())) return false;
    return namespace === undefined || matchesWildcard(this.#namespace, namespace);
  }

  matchesAllOf(collection: Collection): boolean {
    const everywhere = collection.namespace !== undefined || this.#namespace === '*';
    return this.#name === '*' && everywhere && this.matchesSomeOf(collection);
  }
}
