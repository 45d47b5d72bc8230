import { ApiError, type Status } from '../../shared/apiserver/meta/status.ts';

/** A refusal crosses from a Durable Object as data: the runtime logs what is thrown, and a message may quote a value. */
export type Answer<T> = { readonly value: T } | { readonly refusal: Status };

/** A Durable Object as its stub offers it. The runtime's own type for that cannot follow recursive JSON types. */
export type Remote<T> = {
  [K in keyof T]: T[K] extends (...parameters: infer P) => Promise<Answer<infer R>>
    ? (...parameters: P) => Promise<Answer<R>>
    : never;
};

export async function answer<T>(work: () => T | Promise<T>): Promise<Answer<T>> {
  try {
    return { value: await work() };
  } catch (error) {
    if (error instanceof ApiError) return { refusal: error.status };
    throw error;
  }
}

export function valueOf<T>(answered: Answer<T>): T {
  if ('refusal' in answered) throw ApiError.from(answered.refusal);
  return answered.value;
}
