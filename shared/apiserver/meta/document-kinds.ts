import type { GroupKind, ObjectRef } from './object-ref.ts';

/** Documents are kept, and granted, as a cluster of this name. No real one can have it. */
export const DOCUMENTS = '_documents';
export const DOCUMENTS_PATH = '/api/v2';

export const PLURALS = { App: 'apps', Database: 'databases', Stack: 'stacks' } as const;
export type DocumentKind = keyof typeof PLURALS;

/** The kinds that have fields, and that a stack can hold. */
export const MEMBER_KINDS = ['App', 'Database'] as const;

export interface DocumentRef extends ObjectRef {
  readonly kind: DocumentKind;
}

export function documentRef(kind: DocumentKind, name: string): DocumentRef {
  return { group: '', kind, namespace: '', name };
}

export function isDocumentKind(kind: unknown): kind is DocumentKind {
  return typeof kind === 'string' && Object.hasOwn(PLURALS, kind);
}

/** A custom resource always has a group, and Kubernetes' core group has none of these kinds. */
export function isDocument<T extends GroupKind>(ref: T): ref is T & { kind: DocumentKind } {
  return ref.group === '' && isDocumentKind(ref.kind);
}

/** The kind that a person means by `app`, `Apps` or `database`. */
export function kindCalled(word: string): DocumentKind | undefined {
  const plural = word.toLowerCase().replace(/s?$/, 's');
  return Object.keys(PLURALS)
    .filter(isDocumentKind)
    .find((kind) => PLURALS[kind] === plural);
}
