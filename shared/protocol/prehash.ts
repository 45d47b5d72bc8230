import type { ObjectRef } from '../apiserver/meta/object-ref.ts';

/** The body of `POST /sync/keys` and `POST /digest/keys`. */
export interface PrehashKeysRequest {
  readonly secrets: readonly Pick<ObjectRef, 'namespace' | 'name'>[];
}

/** The inner half of each Secret's key, in the order asked. */
export interface PrehashKeys {
  readonly keys: readonly string[];
}
