import type { JsonObject } from '../../value/json.ts';

/** Stands in an expression's input for a value that only the server knows. An answer that rests on it is undecided. */
export const HIDDEN: JsonObject = Object.freeze({});
