import { LIMITS } from '../../shared/limits.ts';
import { ApiError } from '../../shared/apiserver/meta/status.ts';

// An isolate's requests share 128 MB. Each says what it is about to hold, and waits while the others hold too much.
// One at a time may overdraw the pool, so the largest request has its turn and none waits for ever on another.

const MiB = 1024 * 1024;
/** Requests below this size have some room of their own, and so do not queue behind large ones. */
const SMALL = { bytes: MiB / 4, room: 4 * MiB };
const POLL_MS = 10;
/** A request that the runtime has cut off runs no `finally`. Its timer stops too, which the others notice. */
const HEARTBEAT_MS = 500;
const MOST_MISSED_BEATS = 4;

export class MemoryPool {
  readonly #size: number;
  /** Oldest first. */
  readonly #leases = new Set<Lease>();
  #overdrawn: Lease | undefined;
  #countedAt = 0;

  constructor(size: number) {
    this.#size = size;
  }

  /** Notes that the lease's request still runs. */
  keep(lease: Lease): void {
    lease.missedBeats = 0;
    this.#leases.add(lease);
  }

  drop(lease: Lease): void {
    this.#leases.delete(lease);
    if (this.#overdrawn === lease) this.#overdrawn = undefined;
  }

  /** Whether the lease may grow to that size at this moment. */
  admits(lease: Lease, bytes: number): boolean {
    this.keep(lease);
    this.#dropSilent();
    let held = bytes;
    let firstWaiting: Lease | undefined;
    for (const other of this.#leases) {
      if (other !== lease && other !== this.#overdrawn) held += other.bytes;
      if (other.isWaiting) firstWaiting ??= other;
    }
    if (this.#overdrawn === lease || held <= this.#size + (bytes <= SMALL.bytes ? SMALL.room : 0)) return true;
    if (this.#overdrawn || (firstWaiting ?? lease) !== lease) return false;
    this.#overdrawn = lease;
    return true;
  }

  /** Counts beats and not time, since no timer runs while a request keeps the isolate busy. */
  #dropSilent(): void {
    if (Date.now() - this.#countedAt < HEARTBEAT_MS) return;
    this.#countedAt = Date.now();
    for (const lease of this.#leases) if (++lease.missedBeats > MOST_MISSED_BEATS) this.drop(lease);
  }
}

/** What one request holds, by its own estimate. */
export class Lease {
  bytes = 0;
  isWaiting = false;
  missedBeats = 0;
  readonly #pool: MemoryPool;
  #heartbeat: ReturnType<typeof setInterval> | undefined;
  #isClosed = false;
  #largestPage = 0;

  constructor(pool: MemoryPool) {
    this.#pool = pool;
  }

  /** Waits until there is room for that much more. Throws a 429 if that takes too long. */
  async take(bytes: number): Promise<void> {
    const deadline = Date.now() + LIMITS.queueSeconds * 1000;
    while (!this.#tryToTake(bytes)) {
      if (Date.now() >= deadline) throw busy();
      await scheduler.wait(POLL_MS);
    }
  }

  /**
   * Reads a page of stored data, whose size is known only afterwards. Without room for it, it is let go and read again
   * once there is. A request holds one page at a time, so only its largest counts.
   */
  async page<T>(read: () => Promise<T>, sizeOf: (page: T) => number): Promise<T> {
    const first = await read().then((page) => {
      const more = Math.max(sizeOf(page) - this.#largestPage, 0);
      this.#largestPage += more;
      return this.#tryToTake(more) ? { page } : { more };
    });
    if (first.more === undefined) return first.page;
    await this.take(first.more);
    return read();
  }

  close(): void {
    this.#isClosed = true;
    if (this.#heartbeat !== undefined) clearInterval(this.#heartbeat);
    this.#pool.drop(this);
  }

  #tryToTake(bytes: number): boolean {
    if (this.#isClosed || bytes === 0) return true;
    this.#heartbeat ??= setInterval(() => this.#pool.keep(this), HEARTBEAT_MS);
    this.isWaiting = !this.#pool.admits(this, this.bytes + bytes);
    if (!this.isWaiting) this.bytes += bytes;
    return !this.isWaiting;
  }
}

function busy(): ApiError {
  const message = `the Worker is busy: the request waited for memory beyond the limit of ${LIMITS.queueSeconds} seconds`;
  return new ApiError(429, 'TooManyRequests', message, { retryAfterSeconds: 1 });
}
