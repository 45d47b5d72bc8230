import type { Outcome } from './program.ts';

const LONGEST = 5 * 1024;

/** What a `messageExpression` gave, if the server would use it. */
export function messageIn(outcome: Outcome): string | undefined {
  const text = 'value' in outcome && typeof outcome.value === 'string' ? outcome.value.trim() : '';
  return text && text.length <= LONGEST && !text.includes('\n') ? text : undefined;
}
