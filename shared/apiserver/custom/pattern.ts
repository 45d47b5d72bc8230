import { CannotTell } from '../meta/status.ts';
import { LIMITS } from '../../limits.ts';
import { Budget } from '../../value/budget.ts';
import { type Expression, PatternSyntaxError, parsePattern } from './pattern-syntax.ts';

/** A state of the automaton. One without a test passes on to all of `next` without reading. */
interface State {
  readonly test?: Expression & { type: 'character' | 'position' };
  readonly next: State[];
  /** The last round in which the matcher reached it. */
  round: number;
}

const MOST_STATES = 100_000;
/** What it costs to read a character of a pattern, and to make a state, beside following one. */
const STEPS_TO = { parse: 10, link: 2 };
const LONGEST_PATTERNS = 30_000;

/** Charges work on the rules of a CRD, and gives up once the write or the forecast has used its steps. */
export function spendSteps(budget: Budget, steps: number): void {
  if (budget.spend('patternSteps', steps)) return;
  throw new CannotTell(
    `checking against the patterns and other rules of CRDs takes more than the limit of ${LIMITS.patternSteps} steps`,
  );
}

/**
 * Matches CRD patterns by following all alternatives at once, so that time grows with text times pattern and never by
 * backtracking. One matcher serves one object.
 */
export class PatternMatcher {
  readonly #starts = new Map<string, State>();
  readonly #accepting: State = { next: [], round: 0 };
  readonly #budget = Budget.current();
  #states = 0;
  #characters = 0;
  #round = 0;

  /** Whether the pattern matches anywhere in the text. */
  matches(pattern: string, text: string): boolean {
    const start = this.#compiled(pattern);
    let waiting: State[] = [];
    let before = '';
    for (const character of text) {
      waiting.push(start);
      waiting = this.#advance(waiting, before, character);
      if (this.#accepting.round === this.#round) return true;
      before = character;
    }
    this.#advance([start, ...waiting], before, '');
    return this.#accepting.round === this.#round;
  }

  /** The states reached by reading `character`, which is empty at the end of the text. Empties `pending`. */
  #advance(pending: State[], before: string, character: string): State[] {
    const reached: State[] = [];
    let steps = 0;
    this.#round += 1;
    for (let state = pending.pop(); state; state = pending.pop()) {
      steps += 1;
      if (state.round === this.#round) continue;
      state.round = this.#round;
      const { test, next } = state;
      if (test?.type === 'character' ? !test.accepts(character) : test && !test.holds(before, character)) continue;
      for (const following of next) (test?.type === 'character' ? reached : pending).push(following);
    }
    spendSteps(this.#budget, steps);
    return reached;
  }

  #parsed(pattern: string): Expression {
    this.#characters += pattern.length;
    if (this.#characters > LONGEST_PATTERNS) throw new PatternSyntaxError('it is too large');
    spendSteps(this.#budget, pattern.length * STEPS_TO.parse);
    return parsePattern(pattern);
  }

  #compiled(pattern: string): State {
    try {
      const start = this.#starts.get(pattern) ?? this.#link(this.#parsed(pattern), this.#accepting);
      this.#starts.set(pattern, start);
      return start;
    } catch (error) {
      if (!(error instanceof PatternSyntaxError)) throw error;
      throw new CannotTell(`the CRD's pattern '${pattern.slice(0, 100)}' cannot be checked: ${error.message}`);
    }
  }

  #state(next: State[], test?: State['test']): State {
    if (++this.#states > MOST_STATES) throw new PatternSyntaxError('it is too large');
    spendSteps(this.#budget, STEPS_TO.link);
    return { test, next, round: 0 };
  }

  /** The state from which `expression` leads to `after`. */
  #link(expression: Expression, after: State): State {
    switch (expression.type) {
      case 'character':
      case 'position':
        return this.#state([after], expression);
      case 'sequence':
        return expression.parts.reduceRight((next, part) => this.#link(part, next), after);
      case 'choice':
        return this.#state(expression.parts.map((part) => this.#link(part, after)));
      case 'repeat':
        return this.#linkRepeat(expression, after);
    }
  }

  #linkRepeat({ part, least, most }: Expression & { type: 'repeat' }, after: State): State {
    let start = this.#state([after]);
    if (most === Infinity) start.next.push(this.#link(part, start));
    else for (let count = least; count < most; count++) start = this.#state([after, this.#link(part, start)]);
    for (let count = 0; count < least; count++) start = this.#link(part, start);
    return start;
  }
}
