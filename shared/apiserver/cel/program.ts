import { type CelValue, celError, isCelError } from '@bufbuild/cel';
import { planOf } from './lowering.ts';
import { CALL_COST, type Halt, Meter } from './meter.ts';
import { parse } from './parser.ts';
import { CompileError, freeNames } from './syntax.ts';
import { TYPE_NAMES } from './types.ts';
import { UNKNOWN } from './values.ts';

/** `undecided` says why the server's answer is not known. */
export type Outcome = { readonly value: CelValue } | Halt;

export interface Program {
  readonly names: ReadonlySet<string>;
  readonly run?: (bindings: Record<string, unknown>) => unknown;
  /** Why there is no `run`. The server has compiled the expression, so the fault is this reader's. */
  readonly fault?: string;
}

/** Of one expression, and of all whose programs are kept. A plan takes about a hundred times its text. */
export const MOST_CHARACTERS = 100_000;

const programs = new Map<string, Program>();
let characters = 0;

export function programOf(text: string): Program {
  const kept = programs.get(text);
  if (kept) return kept;
  if (text.length > MOST_CHARACTERS) return { names: new Set(), fault: 'it is too long' };
  characters += text.length;
  if (characters > MOST_CHARACTERS) {
    programs.clear();
    characters = text.length;
  }
  // A part of a longer text would keep all of that in memory.
  const copy = text.split('').join('');
  const program = compiled(copy);
  programs.set(copy, program);
  return program;
}

function compiled(text: string): Program {
  try {
    const syntax = parse(text);
    return { names: freeNames(syntax), run: planOf(syntax) };
  } catch (error) {
    if (error instanceof CompileError || error instanceof RangeError)
      return { names: new Set(), fault: `it cannot be read: ${error.message}` };
    throw error;
  }
}

export function evaluate(
  { names, run, fault = '' }: Program,
  values: Readonly<Record<string, CelValue>>,
  meter = new Meter(),
): Outcome {
  if (!run) return { undecided: fault };
  const bindings: Record<string, unknown> = Object.create(null);
  for (const name of names) {
    const value = Object.hasOwn(values, name) ? values[name] : undefined;
    if (value === undefined && TYPE_NAMES.has(name)) continue;
    const why =
      value === undefined ? `it reads ${name}, which is not known` : UNKNOWN.is(value) ? UNKNOWN.in(value) : undefined;
    meter.doubt ??= why;
    bindings[name] = why === undefined ? value : celError(why);
  }
  const outer = Meter.active;
  Meter.active = meter;
  try {
    return outcomeOf(run(bindings), meter);
  } finally {
    Meter.active = outer;
  }
}

function outcomeOf(result: unknown, { halt, doubt, most }: Meter): Outcome {
  if (halt) return halt;
  if (most > CALL_COST) return { undecided: "it may go over the server's cost limit" };
  if (!isCelError(result)) return { value: result as CelValue };
  if (result.cause instanceof RangeError) return { undecided: 'it is too large' };
  return doubt === undefined ? { error: result.message } : { undecided: doubt };
}
