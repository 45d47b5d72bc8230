/** Synchronous work has met a value that is still being fetched. `whenReady` waits for it, and starts the work again. */
export class NotReady extends Error {
  constructor(readonly ready: Promise<unknown>) {
    super('a value is used before it is loaded');
  }
}

/** A value that is fetched only if synchronous code turns out to need it. */
export class OnDemand<T> {
  readonly #fetch: () => Promise<T>;
  #fetching: Promise<unknown> | undefined;
  #fetched: { readonly value: T } | undefined;

  constructor(fetch: () => Promise<T>) {
    this.#fetch = fetch;
  }

  /** Throws NotReady until it is here. */
  get value(): T {
    return this.require();
  }

  require(): T {
    if (this.#fetched) return this.#fetched.value;
    throw new NotReady(this.ready);
  }

  get ready(): Promise<unknown> {
    this.start();
    return Promise.resolve(this.#fetching);
  }

  /** A failure shows when the value is needed. */
  start(): void {
    if (this.#fetching) return;
    this.#fetching = this.#fetch().then((value) => {
      this.#fetched = { value };
    });
    this.#fetching.catch(() => {});
  }
}

/** Runs `work` until it has all that it asks for. It must leave nothing behind when it throws. */
export async function whenReady<T>(work: () => T): Promise<T> {
  for (;;) {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof NotReady)) throw error;
      await error.ready;
    }
  }
}
