import { RE2JS, RE2JSSyntaxException, RE2Set } from 're2js';
import { CannotTell } from '../meta/status.ts';
import { LIMITS } from '../../limits.ts';
import { Budget } from '../../value/budget.ts';
import { keptIn } from '../../value/grouping.ts';
import { instructionsIn, MOST_INSTRUCTIONS, TOKEN } from './pattern-size.ts';

/** For each character of a pattern, for each instruction, and for each instruction times each character of a text. */
const STEPS_TO = { parse: 20, compile: 100, match: 0.1 };
/** A class of Unicode, or a range beyond ASCII, is as much work as a few hundred characters. */
const WIDE_CLASS = /\\[pP]|-(?:\\x\{|\P{ASCII})/gu;
const WIDE_CHARACTERS = 300;
const KEPT_INSTRUCTIONS = 50_000;

const compiled = new Map<string, RE2JS>();
let keptInstructions = 0;
/** CRDs repeat a few patterns thousands of times, so a write or a forecast pays for each once. */
const faults = new WeakMap<Budget, Map<string, string | undefined>>();

/** Charges work on the rules of a CRD, and gives up once the write or the forecast has used its steps. */
export function spendSteps(budget: Budget, steps: number): void {
  if (budget.spend('patternSteps', steps)) return;
  throw new CannotTell(
    `checking against the patterns and other rules of CRDs takes more than the limit of ${LIMITS.patternSteps} steps`,
  );
}

/** Why Go would refuse a regular expression. Throws CannotTell for one that is too large, or that only some versions take. */
export function patternFault(pattern: string): string | undefined {
  const known = keptIn(faults, Budget.current(), () => new Map<string, string | undefined>());
  return keptIn(known, pattern, () => faultOf(pattern));
}

function faultOf(pattern: string): string | undefined {
  const { length, instructions } = measured(pattern);
  spendSteps(Budget.current(), STEPS_TO.parse * length + instructions);
  for (const [written, name = 'Any'] of pattern.matchAll(/\\[pP]\{?\^?((?<=[{^])[\w -]+|\w)\}?|\\./gs)) {
    if (!isClassInEveryGo(name)) throw unchecked(pattern, `whether Go knows ${written} cannot be told`);
  }
  try {
    // A set reads its members, but compiles them only when it is used.
    new RE2Set().add(withoutNames(pattern));
    return undefined;
  } catch (error) {
    if (error instanceof RE2JSSyntaxException)
      return `error parsing regexp: ${error.getDescription()}: \`${error.getPattern() ?? ''}\``;
    throw error;
  }
}

/** Whether a regular expression in Go's syntax matches anywhere in the text. Throws CannotTell. */
export function matchesPattern(pattern: string, text: string): boolean {
  const regex = compiled.get(pattern) ?? compile(pattern);
  spendSteps(Budget.current(), Math.ceil(STEPS_TO.match * regex.programSize() * (text.length + 1)));
  // `test` would keep up to 8 MB of states for each pattern.
  return regex.matcher(text).find();
}

function compile(pattern: string): RE2JS {
  // For a pattern that starts with ^, the library would list what may follow each instruction, which takes megabytes.
  const source = `()${pattern}`;
  const fault = patternFault(pattern) ?? patternFault(source);
  if (fault) throw unchecked(pattern, fault);
  const { length, instructions } = measured(pattern);
  spendSteps(Budget.current(), STEPS_TO.compile * instructions);
  const weight = length + instructions;
  keptInstructions += weight;
  if (keptInstructions > KEPT_INSTRUCTIONS) {
    compiled.clear();
    keptInstructions = weight;
  }
  const regex = RE2JS.compile(withoutNames(source));
  compiled.set(pattern, regex);
  return regex;
}

/** Go lets two groups have one name, and the library does not. */
function withoutNames(pattern: string): string {
  return pattern.replace(TOKEN, (token) => (/^\(.*>$/.test(token) ? '(' : token));
}

/** Categories and scripts. Go 1.25 takes other names too, and the library yet others. */
function isClassInEveryGo(name: string): boolean {
  try {
    return /^(?:Any|[A-Z][a-z]?)$/.test(name) || Boolean(new RegExp(`\\p{Script=${name}}`, 'u'));
  } catch {
    return false;
  }
}

function measured(pattern: string): { length: number; instructions: number } {
  const length = pattern.length + WIDE_CHARACTERS * (pattern.match(WIDE_CLASS)?.length ?? 0);
  const instructions = instructionsIn(pattern);
  if (Math.max(length, instructions) > MOST_INSTRUCTIONS) throw unchecked(pattern, 'it is too large');
  return { length, instructions };
}

function unchecked(pattern: string, why: string): CannotTell {
  return new CannotTell(`the CRD's pattern '${pattern.slice(0, 100)}' cannot be checked: ${why}`);
}
