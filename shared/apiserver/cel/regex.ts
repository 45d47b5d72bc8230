import { RE2JS, RE2JSSyntaxException } from 're2js';
import { instructionsIn, MOST_INSTRUCTIONS } from '../custom/pattern-size.ts';
import { fail, Meter, undecided } from './meter.ts';

/** A compiled pattern keeps states for the text that it has seen, so both count. */
const KEPT_WEIGHT = 100_000;

const compiled = new Map<string, RE2JS>();
let weight = 0;

/** Why the server would refuse a pattern. One that is too large to compile here gets the benefit of the doubt. */
export function patternFault(pattern: string): string | undefined {
  try {
    if (instructionsIn(pattern) <= MOST_INSTRUCTIONS) RE2JS.compile(pattern);
    return undefined;
  } catch (error) {
    if (error instanceof RE2JSSyntaxException) return error.message;
    throw error;
  }
}

/** Charges for matching it against the text. */
export function regexFor(pattern: string, text: string): RE2JS {
  const meter = Meter.active;
  let regex = compiled.get(pattern);
  if (!regex) {
    const instructions = instructionsIn(pattern);
    if (instructions > MOST_INSTRUCTIONS) return undecided('its regular expression is too large');
    meter.work(10 * instructions);
    weight += instructions;
    try {
      regex = RE2JS.compile(pattern);
    } catch (error) {
      if (error instanceof RE2JSSyntaxException) return fail(error.message);
      throw error;
    }
    compiled.set(pattern, regex);
  }
  const cost = Math.ceil((text.length + 1) / 10) * Math.ceil(pattern.length / 4);
  meter.cost(cost, cost);
  meter.work(Math.floor((text.length * regex.programSize()) / 50));
  weight += text.length;
  if (weight > KEPT_WEIGHT) {
    compiled.clear();
    weight = 0;
  }
  return regex;
}
