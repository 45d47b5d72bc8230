import type { NodeLoad } from '../../shared/release/live/node-load.ts';
import type { Texts } from './texts.ts';

/** Below every sequence, and below the coverage's number. */
const NUMBER = -1;

/** A mirror's record of what its Nodes hold. It is one text, so that a sync writes one row and not one for each Node. */
export class LoadBook {
  constructor(private readonly texts: Texts) {}

  /** `at`: when the Pods were seen, in milliseconds. An older record does not replace a newer one. */
  record(load: NodeLoad, at: number): void {
    if (at < (this.#stored?.at ?? 0)) return;
    this.texts.remove(NUMBER);
    this.texts.add(NUMBER, 'load', JSON.stringify({ ...load, at }));
  }

  /** With the placement of these workloads alone. Undefined if there is no record from `since` or later. */
  read(workloads: readonly string[], since: number): NodeLoad | undefined {
    const stored = this.#stored;
    if (!stored || stored.at < since) return undefined;
    const wanted = new Set(workloads);
    const placed = Object.fromEntries(Object.entries(stored.placed).filter(([key]) => wanted.has(key)));
    return { requested: stored.requested, placed };
  }

  get #stored(): (NodeLoad & { readonly at: number }) | undefined {
    const text = this.texts.get(NUMBER, 'load');
    return text === undefined ? undefined : (JSON.parse(text) as NodeLoad & { readonly at: number });
  }
}
