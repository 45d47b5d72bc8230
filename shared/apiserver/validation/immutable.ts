import type { FieldError } from '../meta/status.ts';
import type { Cursor } from './cursor.ts';

/** Every refusal of a change that only a new object could carry is worded with one of these. */
const IMMUTABLE = /\bimmutable\b|\bmay not change\b|\bcannot change\b/;
/** What follows the quoted value, which is the user's text and may say anything. */
const EXPLANATION = /^Forbidden: (.*)$|: ([^"]*)$/;

/** Whether a rejection's cause is a change to an immutable field, so that deleting and creating the object would get past it. */
export function isImmutableCause({ message }: Pick<FieldError, 'message'>): boolean {
  const [, forbidden, invalid] = EXPLANATION.exec(message) ?? [];
  return IMMUTABLE.test(forbidden ?? invalid ?? '');
}

/** Refuses a change to any of these fields of a struct. */
export function checkImmutable(next: Cursor, old: Cursor, ...fields: readonly string[]): void {
  for (const field of fields) {
    if (!next.get(field).equals(old.get(field))) next.get(field).invalid('field is immutable');
  }
}
