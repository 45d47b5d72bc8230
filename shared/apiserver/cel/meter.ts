import { LIMITS } from '../../limits.ts';
import { Budget } from '../../value/budget.ts';

/** What the server lets one expression cost. */
export const CALL_COST = 1_000_000;
const MOST_BYTES = 16 * 1024 * 1024;
/** Making an exception takes as long as this many steps. */
const STEPS_TO_FAIL = 40;

/** How an evaluation ends that has no value and no ordinary error. */
export type Halt = { readonly error: string } | { readonly undecided: string };

/**
 * Watches one evaluation. The server's exact cost is not known, so it is held between two bounds: over the lower one
 * the server is sure to stop, and under the upper one it is sure not to. The library turns every exception into an
 * error value, which `||` can absorb, so what must not be lost is noted here.
 */
export class Meter {
  static active = new Meter();

  halt: Halt | undefined;
  /** Why an error, if the result is one, may not be the server's. */
  doubt: string | undefined;
  least = 0;
  most = 0;
  readonly #budget = Budget.current();
  /** Expressions that keep one another's values share it. */
  readonly #memory: { bytes: number };

  constructor(memory = { bytes: 0 }) {
    this.#memory = memory;
  }

  /** What the server charges. */
  cost(least: number, most: number): void {
    this.least += least;
    this.most += most;
    if (this.least > CALL_COST) this.#stop({ error: 'operation cancelled: actual cost limit exceeded' });
    this.work(most);
  }

  /** What it takes here. */
  work(steps: number): void {
    if (this.halt) this.#stop(this.halt);
    if (!this.#budget.spend('celSteps', steps))
      this.#stop({ undecided: `it takes more than the limit of ${LIMITS.celSteps} steps` });
  }

  allocate(bytes: number): void {
    this.#memory.bytes += bytes;
    if (this.#memory.bytes > MOST_BYTES) this.#stop({ undecided: `it builds more than ${MOST_BYTES} bytes of values` });
    this.work(bytes >> 6);
  }

  #stop(halt: Halt): never {
    this.halt ??= halt;
    throw new Error('stopped');
  }
}

/** An error that the server gives too. */
export function fail(message: string): never {
  Meter.active.work(STEPS_TO_FAIL);
  throw new Error(message);
}

/** The server has a value here, or an error, and which one is not known. */
export function undecided(why: string): never {
  Meter.active.doubt ??= why;
  return fail(why);
}
