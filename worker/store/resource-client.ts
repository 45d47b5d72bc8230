import { refKey } from '../../shared/apiserver/meta/object-ref.ts';
import { callDurable } from '../platform/durable-call.ts';
import type { Env } from '../platform/env.ts';
import { paced } from './pacing.ts';
import type { Address } from './records.ts';
import { type Answer, valueOf } from './remote.ts';

/** How many Resources one request keeps busy. */
export const RESOURCES_AT_ONCE = 8;

/** One call to the Resource at an address, which it wakes and may create: ask the catalog first. `R` has the methods that are called. */
export async function askResource<T, R>(
  env: Env,
  { cluster, epoch, ref }: Address,
  call: (resource: R) => Promise<Answer<T>>,
  options = { idempotent: true },
): Promise<T> {
  const name = `${cluster}/${epoch}/${refKey(ref)}`;
  const stub = (): R => env.RESOURCE.getByName(name) as R;
  return valueOf(await paced(env, name, () => callDurable(() => call(stub()), options)));
}
