/** Keeps values in an isolate's memory up to a total size, and drops the least recently used first. */
export class SizedCache<T> {
  readonly #entries = new Map<string, { readonly value: T; readonly size: number }>();

  constructor(private readonly capacity: number) {}

  get(key: string): T | undefined {
    const entry = this.#entries.get(key);
    if (entry && this.#entries.delete(key)) this.#entries.set(key, entry);
    return entry?.value;
  }

  /** A value that is larger than the capacity is kept alone. */
  set(key: string, value: T, size: number): T {
    this.#entries.delete(key);
    let total = [...this.#entries.values()].reduce((sum, each) => sum + each.size, size);
    for (const [oldest, each] of this.#entries) {
      if (total <= this.capacity) break;
      this.#entries.delete(oldest);
      total -= each.size;
    }
    this.#entries.set(key, { value, size });
    return value;
  }
}
