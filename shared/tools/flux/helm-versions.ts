// What differs between the versions of helm-controller. 1.5 is that of Flux 2.8, and the first with Helm 4.
import { type JsonObject, stringIn } from '../../value/json.ts';
import { type ControllerFlags, isAtLeast } from './controller-flags.ts';

const STRATEGIES = ['combined', 'separate', 'nohooks'] as const;
/** Hooks are post-rendered with the other objects, apart from them, or not at all. */
export type PostRenderStrategy = (typeof STRATEGIES)[number];

export function hasHelm4({ version }: ControllerFlags): boolean {
  return isAtLeast(version, 1, 5) ?? true;
}

export function hasHelm3Defaults(flags: ControllerFlags): boolean {
  return !hasHelm4(flags) || flags.gates?.get('UseHelm3Defaults') === true;
}

/** Whether the policy Create, in a server-side release, also rewrites the CRDs that exist. */
export function appliesOverCrds(flags: ControllerFlags): boolean {
  return hasHelm4(flags) && !isAtLeast(flags.version, 1, 6, 5);
}

/** Whether it passes over the other kinds in a chart's `crds` folder. */
export function takesOnlyCrds({ version }: ControllerFlags): boolean {
  return isAtLeast(version, 1, 5, 5) ?? true;
}

export function postRenderStrategyOf(spec: JsonObject, flags: ControllerFlags): PostRenderStrategy {
  const named = STRATEGIES.find((each) => each === stringIn(spec, 'postRenderStrategy'));
  if (named) return named;
  const { version } = flags;
  if (!hasHelm4(flags) || (isAtLeast(version, 1, 5, 4) && !isAtLeast(version, 1, 6))) return 'nohooks';
  // Before 1.5.4, the gate had no say in this.
  return hasHelm3Defaults(flags) && isAtLeast(version, 1, 6) !== false ? 'nohooks' : 'combined';
}
