// The plug-ins that look up a class: Priority, RuntimeClass, DefaultStorageClass and PersistentVolumeClaimResize.
import { SYSTEM_PRIORITIES } from '../../apiserver/kinds/pod/spec.ts';
import { refOf, sameKind } from '../../apiserver/meta/object-ref.ts';
import { Cursor } from '../../apiserver/validation/cursor.ts';
import { sameMeaning } from '../../apiserver/validation/same-meaning.ts';
import { compareText, equal, getIn, type JsonObject, listIn, objectIn, stringIn, withIn } from '../../value/json.ts';
import { CLAIM, POD, PRIORITY_CLASS, RUNTIME_CLASS, STORAGE_CLASS } from './kinds.ts';
import { storageClassOf } from './quota-usage.ts';
import { forbid, type Write } from './request.ts';
import type { Review } from './review.ts';

const DEFAULT_MARKS = [
  'storageclass.kubernetes.io/is-default-class',
  'storageclass.beta.kubernetes.io/is-default-class',
];
const SIZE = ['spec', 'resources', 'requests', 'storage'] as const;

/** A hidden default refuses nothing by itself, so it is not remarked on. */
function defaultPriorityClasses({ surroundings }: Review): JsonObject[] {
  return surroundings.objects
    .list(PRIORITY_CLASS)
    .filter(({ globalDefault }) => globalDefault === true)
    .sort((a, b) => Number(a.value) - Number(b.value));
}

export function withPriority(write: Write, review: Review): JsonObject {
  const { ref, object, old } = write;
  if (old || !sameKind(ref, POD)) return object;
  const name = stringIn(object, 'spec', 'priorityClassName');
  const at = ['spec', 'priorityClassName'];
  if (name && SYSTEM_PRIORITIES.has(name)) return object;
  const found = name ? review.get({ ...PRIORITY_CLASS, namespace: '', name }) : defaultPriorityClasses(review)[0];
  if (found === 'hidden') return object;
  if (found === 'absent') throw forbid(write, `no PriorityClass with name ${name} was found`, at);

  let pod = found ? withIn(object, at, refOf(found).name) : object;
  for (const [field, what, computed] of [
    ['priority', 'integer value of priority', Number(found?.value ?? 0)],
    [
      'preemptionPolicy',
      'string value of PreemptionPolicy',
      stringIn(found, 'preemptionPolicy') ?? 'PreemptLowerPriority',
    ],
  ] as const) {
    const given = getIn(object, 'spec', field) as string | number | undefined;
    if (given !== undefined && given !== computed) {
      if (!found && !review.seesAll(PRIORITY_CLASS)) return object;
      const source = `priority admission controller computed ${computed} from the given PriorityClass name`;
      throw forbid(write, `the ${what} (${given}) must not be provided in pod spec; ${source}`, ['spec', field]);
    }
    pod = withIn(pod, ['spec', field], computed);
  }
  return pod;
}

export function checkDefaultPriority(write: Write, review: Review): void {
  if (!sameKind(write.ref, PRIORITY_CLASS) || write.object.globalDefault !== true) return;
  review.seesAll(PRIORITY_CLASS);
  const [held] = defaultPriorityClasses(review).map((each) => refOf(each).name);
  if (held !== undefined && held !== write.ref.name)
    throw forbid(write, `PriorityClass ${held} is already marked as default. Only one default can exist`);
}

export function withRuntimeClass(write: Write, review: Review): JsonObject {
  const { ref, object, old } = write;
  if (old || !sameKind(ref, POD)) return object;
  const name = stringIn(object, 'spec', 'runtimeClassName');
  const found = name ? review.get({ ...RUNTIME_CLASS, namespace: '', name }) : undefined;
  if (found === 'hidden') return object;
  if (found === 'absent')
    throw forbid(write, `pod rejected: RuntimeClass "${name}" not found`, ['spec', 'runtimeClassName']);

  const [given, overhead] = [objectIn(object, 'spec', 'overhead'), objectIn(found, 'overhead', 'podFixed')];
  if (given && !sameMeaning(given, overhead)) {
    const why = overhead
      ? "Pod's Overhead doesn't match RuntimeClass's defined Overhead"
      : 'Pod Overhead set without corresponding RuntimeClass defined Overhead';
    throw forbid(write, `pod rejected: ${why}`, ['spec', 'overhead']);
  }
  let pod = withIn(object, ['spec', 'overhead'], overhead);
  for (const { key, text } of Cursor.on(found).get('scheduling', 'nodeSelector').entries) {
    const at = ['spec', 'nodeSelector', key];
    const own = stringIn(object, ...at) ?? text;
    const sides = `runtimeClass.scheduling.nodeSelector[${key}] = ${text}; pod.spec.nodeSelector[${key}] = ${own}`;
    if (own !== text) throw forbid(write, `conflict: ${sides}`, at);
    pod = withIn(pod, at, text);
  }
  const held = listIn(pod, 'spec', 'tolerations');
  const added = listIn(found, 'scheduling', 'tolerations').filter((each) => !held.some((own) => equal(own, each)));
  return added.length > 0 ? withIn(pod, ['spec', 'tolerations'], [...held, ...added]) : pod;
}

/** Of several defaults, the newest counts. */
export function isDefaultClass(storageClass: JsonObject): boolean {
  return DEFAULT_MARKS.some((mark) => getIn(storageClass, 'metadata', 'annotations', mark) === 'true');
}

export function withStorageClass({ ref, object, old }: Write, { surroundings }: Review): JsonObject {
  if (old || !sameKind(ref, CLAIM) || storageClassOf(object) !== undefined) return object;
  const created = (each: JsonObject): string => stringIn(each, 'metadata', 'creationTimestamp') ?? '';
  const [chosen] = surroundings.objects
    .list(STORAGE_CLASS)
    .filter(isDefaultClass)
    .sort((a, b) => compareText(created(b), created(a)) || compareText(refOf(a).name, refOf(b).name));
  return chosen ? withIn(object, ['spec', 'storageClassName'], refOf(chosen).name) : object;
}

export function checkExpansion(write: Write, review: Review): void {
  const { ref, object, old } = write;
  const name = sameKind(ref, CLAIM) && storageClassOf(old);
  const sizeOf = (claim: JsonObject | undefined): Cursor => Cursor.on(claim).get(...SIZE);
  if (!name || sizeOf(object).compareTo(sizeOf(old)) <= 0) return;
  const found = review.get({ ...STORAGE_CLASS, namespace: '', name });
  if (found === 'hidden' || getIn(found, 'allowVolumeExpansion') === true) return;
  const why =
    'only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize';
  throw forbid(write, why, SIZE);
}
