import { compareText, getIn, type Json, type JsonObject, objectIn } from '../../value/json.ts';
import { containersOf, type PlacedContainer } from './containers.ts';
import type { Keys } from './request.ts';

/** One control of the Pod Security Standards that a Pod breaks, in the server's words. */
export interface Violation {
  readonly reason: string;
  readonly detail: string;
  readonly at: Keys;
}

/** By the control's name, in the order of the server's message. */
export type Violations = Record<string, Violation | undefined>;

/** The places that hold a forbidden value. */
export interface Offenders {
  /** Such as `pod and containers "a", "b"`. */
  readonly who: string;
  readonly count: number;
  readonly values: readonly Json[];
  readonly at: Keys;
}

/** Gives the forbidden values in a field, which may be unset. */
type Judge = (value: Json | undefined) => readonly Json[];

/** A Pod, with the questions that the controls of one version of the standards ask of it. */
export class PodUnderReview {
  readonly spec: JsonObject;
  readonly annotations: JsonObject;
  readonly containers: readonly PlacedContainer[];
  readonly minor: number;

  constructor(pod: JsonObject, minor: number) {
    this.spec = objectIn(pod, 'spec') ?? {};
    this.annotations = objectIn(pod, 'metadata', 'annotations') ?? {};
    this.containers = containersOf(pod, ['initContainers', 'containers', 'ephemeralContainers']);
    this.minor = minor;
  }

  /** Root in a user namespace of its own is not root on the node. */
  get isUserNamespaced(): boolean {
    return this.minor >= 35 && this.spec.hostUsers === false;
  }

  /** Looks at one field of each container. */
  inContainers(keys: readonly string[], judge: Judge): Offenders | undefined {
    return this.#offenders(keys, judge, []);
  }

  /** Looks at a setting of `securityContext` that both the Pod and its containers have. */
  inPodAndContainers(setting: readonly string[], judge: Judge): Offenders | undefined {
    const keys = ['securityContext', ...setting];
    return this.#offenders(keys, judge, judge(getIn(this.spec, ...keys)));
  }

  #offenders(keys: readonly string[], judge: Judge, ofPod: readonly Json[]): Offenders | undefined {
    const guilty = this.containers
      .map((each) => ({ ...each, values: judge(getIn(each.container, ...keys)) }))
      .filter(({ values }) => values.length > 0);
    const place = ofPod.length > 0 ? ['spec'] : guilty[0]?.at;
    if (!place) return undefined;
    const names =
      guilty.length > 0 && `${plural('container', guilty.length)} ${quoted(guilty.map(({ name }) => name))}`;
    return {
      who: [ofPod.length > 0 && 'pod', names].filter(Boolean).join(' and '),
      count: guilty.length,
      values: [...ofPod, ...guilty.flatMap(({ values }) => values)],
      at: [...place, ...keys],
    };
  }
}

export function violation(
  reason: string,
  offenders: Offenders | undefined,
  describe: (offenders: Offenders) => string,
): Violation | undefined {
  return offenders && { reason, detail: `${offenders.who} ${describe(offenders)}`, at: offenders.at };
}

/** A judge that forbids a field's value as a whole. */
export const when =
  (isForbidden: (value: Json | undefined) => boolean): Judge =>
  (value) =>
    isForbidden(value) ? [value ?? null] : [];

export const plural = (noun: string, count: number): string => (count === 1 ? noun : `${noun}s`);
export const uses = (count: number): string => (count === 1 ? 'uses' : 'use');
export const quoted = (texts: readonly string[]): string => texts.map((text) => `"${text}"`).join(', ');

/** Sorted, and each once. */
export function distinct(values: readonly (Json | undefined)[]): string[] {
  return [...new Set(values.map((value) => (typeof value === 'object' ? '' : String(value))))].sort(compareText);
}
