// The PodSecurity plug-in, which holds a Pod to the level that its Namespace enforces.
import { sameKind } from '../../apiserver/meta/object-ref.ts';
import { equal, type JsonObject, objectIn, stringIn } from '../../value/json.ts';
import { containersOf } from './containers.ts';
import { POD } from './kinds.ts';
import { baselineViolations } from './pod-security-baseline.ts';
import { restrictedViolations } from './pod-security-restricted.ts';
import { PodUnderReview, type Violation } from './pod-under-review.ts';
import { forbid, type Write } from './request.ts';
import type { Review } from './review.ts';

const PREFIX = 'pod-security.kubernetes.io/';
const LEVELS = ['privileged', 'baseline', 'restricted'];
const VERSION = /^(?:latest|v1\.(0|[1-9]\d*))$/;

export function checkPodSecurity(write: Write, review: Review): void {
  const { ref, object, old } = write;
  if (!sameKind(ref, POD) || (old && equal(imagesOf(object), imagesOf(old)))) return;
  const labels = objectIn(review.namespace(ref.namespace), 'metadata', 'labels');
  const named = stringIn(labels, `${PREFIX}enforce`) ?? 'privileged';
  const level = LEVELS.includes(named) ? named : 'restricted';
  if (level === 'privileged') return;
  const pinned = VERSION.exec(stringIn(labels, `${PREFIX}enforce-version`) ?? '')?.[1];
  const minor = Math.min(Number(pinned ?? Infinity), review.surroundings.minor);

  const found = violationsOf(new PodUnderReview(object, minor), level);
  if (!found[0]) return;
  const details = found.map(({ reason, detail }) => `${reason} (${detail})`).join(', ');
  throw forbid(write, `violates PodSecurity "${level}:${pinned ? `v1.${pinned}` : 'latest'}": ${details}`, found[0].at);
}

function violationsOf(pod: PodUnderReview, level: string): Violation[] {
  const baseline = baselineViolations(pod);
  // A stricter check takes the place of the baseline's check of the same name.
  const stricter = level === 'restricted' ? restrictedViolations(pod) : {};
  const kept = Object.entries(baseline).filter(([name]) => !Object.hasOwn(stricter, name));
  return [...kept.map(([, violation]) => violation), ...Object.values(stricter)].filter((each) => each !== undefined);
}

function imagesOf(pod: JsonObject): string[] {
  return containersOf(pod).map(({ container }) => stringIn(container, 'image') ?? '');
}
