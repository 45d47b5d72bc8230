import type { Endpoint, KindRules } from '../api/resource-type.ts';
import type { FieldError } from '../api/status.ts';
import { roundTrip, zeroStruct } from '../schema/round-trip.ts';
import type { Struct } from '../schema/type-catalog.ts';
import { equal, getIn, type JsonObject, withIn } from '../value/json.ts';
import { type Behaviour, SPEC } from './behaviour.ts';
import { Cursor } from './cursor.ts';
import { dnsSubdomain } from './formats.ts';
import { checkMetadata } from './metadata.ts';

const GENERATION = ['metadata', 'generation'];
const STANDARD_FINALIZERS = ['kubernetes', 'orphan', 'foregroundDeletion'];

/** The steps that all built-in kinds share, around those of one kind. */
export function builtInRules(struct: Struct, behaviour: Behaviour, hasStatus: boolean): KindRules {
  const {
    createsOnReplace,
    replaceNeedsVersion,
    finalizersOnDelete,
    deleteReturnsObject,
    beyondStatus = SPEC,
  } = behaviour;
  const persist = (object: JsonObject): JsonObject => roundTrip(object, struct, { stored: true });

  function prepare(object: JsonObject, old: JsonObject | undefined, endpoint: Endpoint): JsonObject {
    if (endpoint === 'status')
      return beyondStatus.reduce((next, keys) => withIn(next, keys, getIn(old, ...keys)), object);
    const reset = hasStatus ? withIn(object, ['status'], (old ?? zeroStruct(struct)).status) : object;
    const prepared = behaviour.prepare?.(reset, old) ?? reset;
    if (!behaviour.generation) return prepared;
    if (!old) return withIn(prepared, GENERATION, 1);
    const next = persist(prepared);
    const changed = behaviour.generation.some((keys) => !equal(getIn(next, ...keys), getIn(old, ...keys)));
    return changed ? withIn(prepared, GENERATION, Number(getIn(old, ...GENERATION) ?? 0) + 1) : prepared;
  }

  function validate(object: JsonObject, stored: JsonObject | undefined, endpoint: Endpoint): FieldError[] {
    const errors: FieldError[] = [];
    const next = Cursor.on(object, errors);
    const old = stored && Cursor.on(stored);
    checkMetadata(next.get('metadata'), old?.get('metadata'), behaviour.name ?? dnsSubdomain);
    if (endpoint === 'status') {
      if (old) behaviour.checkStatus?.(next.get('status'), old.get('status'));
      return errors;
    }
    if (!behaviour.plainFinalizers) checkFinalizerDomains(next.get('metadata', 'finalizers'));
    behaviour.check?.(next, old);
    if (old) behaviour.checkUpdate?.(next, old);
    return errors;
  }

  return {
    blank: () => zeroStruct(struct),
    decode: (object, onUnknownField) => roundTrip(object, struct, { onUnknownField }),
    prepare,
    validate,
    persist,
    unowned: { main: hasStatus ? [['status']] : [], status: beyondStatus },
    createsOnReplace,
    replaceNeedsVersion,
    finalizersOnDelete,
    deleteReturnsObject,
  };
}

export function checkFinalizerDomains(finalizers: Cursor): void {
  for (const finalizer of finalizers.items) {
    if (!finalizer.text.includes('/') && !STANDARD_FINALIZERS.includes(finalizer.text)) {
      finalizer.invalid('name is neither a standard finalizer name nor is it fully qualified');
    }
  }
}
