import type { Writer } from '../../../shared/drift/tracking.ts';
import { el } from './dom.ts';

const COLOURS = 8;

/** Gives each manager of one object a colour. The name always stands beside it. */
export class Palette {
  readonly #classes = new Map<string, string>();

  classOf(manager: string): string {
    const name = this.#classes.get(manager) ?? `manager-${this.#classes.size % COLOURS}`;
    this.#classes.set(manager, name);
    return name;
  }

  tag({ manager, subresource }: Writer): HTMLElement {
    return el('span', { class: `tag ${this.classOf(manager)}` }, subresource ? `${manager} (${subresource})` : manager);
  }
}
