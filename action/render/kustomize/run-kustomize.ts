import type { Sandbox } from '../sandbox.ts';
import type { ProgramResult } from '../../system/run-program.ts';

export const LOAD_ANY_FILE = '--load-restrictor=LoadRestrictionsNone';

/** A build has one thread of work, and several run side by side. Go's collector then costs less on that thread alone. */
const ONE_THREAD = { GOMAXPROCS: '1', GOGC: '400' };

/** `kustomize build`, or else kubectl's copy of it. Undefined if neither is installed. */
export async function runKustomize(
  sandbox: Sandbox,
  args: readonly string[],
  hosts: readonly string[] = [],
): Promise<ProgramResult | undefined> {
  return (
    (await sandbox.run('kustomize', ['build', ...args], hosts, ONE_THREAD)) ??
    sandbox.run('kubectl', ['kustomize', ...args], hosts)
  );
}
