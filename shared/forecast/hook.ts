import type { Findings } from './findings/findings.ts';
import type { Deployer } from '../tools/deployer.ts';

/** A hook is made anew at each deployment, so nothing in it is an edit or drift. It can still be refused. */
export function asHook<T extends Findings>(effect: T, { isPassing }: NonNullable<Deployer['hook']>): T | Findings {
  if (effect.outcome === 'invalid') return effect;
  if (isPassing) return { outcome: 'skipped', reason: 'a hook, which is deleted once it has run' };
  return { ...effect, overwrites: [], warnings: effect.warnings?.filter(({ code }) => code !== 'recreated') };
}
