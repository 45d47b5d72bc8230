import { ApiError } from '../../shared/apiserver/meta/status.ts';

const ATTEMPTS = 3;
const FIRST_DELAY_MS = 50;

/**
 * Calls a Durable Object as Cloudflare advises. `call` must make its own stub, since one that has thrown is broken.
 * Only an idempotent call is repeated, and never to an overloaded object.
 */
export async function callDurable<T>(call: () => PromiseLike<T>, { idempotent }: { idempotent: boolean }): Promise<T> {
  for (let attempt = 1; ; attempt += 1) {
    try {
      return await call();
    } catch (error) {
      const { retryable, overloaded } = Object(error) as { retryable?: boolean; overloaded?: boolean };
      if (overloaded) throw unavailable('storage is overloaded', 5);
      if (!retryable) throw error;
      // Clients repeat a request that is answered with Retry-After.
      if (!idempotent) throw unavailable('storage was interrupted, and the write may or may not have been made');
      if (attempt === ATTEMPTS) throw unavailable('storage is not answering', 1);
      await new Promise((resolve) => setTimeout(resolve, FIRST_DELAY_MS * 2 ** attempt * Math.random()));
    }
  }
}

function unavailable(message: string, retryAfterSeconds?: number): ApiError {
  return new ApiError(503, 'ServiceUnavailable', message, retryAfterSeconds ? { retryAfterSeconds } : undefined);
}
