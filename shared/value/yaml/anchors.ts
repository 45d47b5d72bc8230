import { LIMITS } from '../../limits.ts';
import type { Budget } from '../budget.ts';
import { exceedsNesting } from '../json-text.ts';
import { type Json, mapValues } from '../json.ts';
import { copyWeight } from '../size.ts';
import type { Offsets } from './reading.ts';

/** It has no value until all that it names has been read. */
export interface Anchor {
  value?: Json;
}

/** The anchors of one document of ordinary YAML. */
export class Anchors {
  /** What its aliases have added, in nodes. */
  added = 0;
  readonly #byName = new Map<string, Anchor>();
  readonly #room: number;
  readonly #offsets: Offsets | undefined;

  constructor(budget: Budget, offsets: Offsets | undefined) {
    this.#room = budget.room('aliasNodes');
    this.#offsets = offsets;
  }

  open(name: string): Anchor {
    const anchor = {};
    this.#byName.set(name, anchor);
    return anchor;
  }

  /** A copy of what the name stands for. Undefined if it stands for nothing, or the copy would pass a limit. */
  expand(name: string, depth: number): Json | undefined {
    const value = this.#byName.get(name)?.value;
    if (value === undefined || exceedsNesting(value, LIMITS.nesting - depth)) return undefined;
    this.added += copyWeight(value);
    return this.added > this.#room ? undefined : this.#copy(value);
  }

  /** Its parts have the lines of the anchored ones. */
  #copy(value: Json): Json {
    if (typeof value !== 'object' || value === null) return value;
    const copyOf = (member: Json): Json => this.#copy(member);
    const copy = Array.isArray(value) ? value.map(copyOf) : mapValues(value, copyOf);
    const members = this.#offsets?.get(value);
    if (members) this.#offsets?.set(copy, members);
    return copy;
  }
}
