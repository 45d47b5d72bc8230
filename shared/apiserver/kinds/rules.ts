import { getIn, type JsonObject, withIn } from '../../value/json.ts';
import type { FieldError } from '../meta/status.ts';
import type { Endpoint, KindRules } from '../schema/resource-type.ts';
import { roundTrip, zeroStruct } from '../schema/round-trip.ts';
import type { Struct } from '../schema/type-catalog.ts';
import { unknownFieldsIn } from '../schema/unknown-fields.ts';
import { Cursor } from '../validation/cursor.ts';
import { dnsSubdomain } from '../validation/formats.ts';
import { checkMetadata } from '../validation/metadata.ts';
import { sameMeaning } from '../validation/same-meaning.ts';
import { type Behaviour, SPEC } from './behaviour.ts';
import type { Gate } from './feature-gates.ts';
import { checkFinalizerDomain } from './finalizers.ts';
import { besideUnknownFields, certainErrors } from './newer-server.ts';

const GENERATION = ['metadata', 'generation'];

/** How one server has a kind. */
interface Serving {
  readonly minor: number;
  /** Whether the server is newer than the generated data. */
  readonly isNewer: boolean;
  readonly hasStatus: boolean;
  readonly gates: readonly Gate[];
}

/** The steps that all built-in kinds share, around those of one kind. */
export function builtInRules(
  struct: Struct,
  latest: Behaviour,
  { minor, isNewer, hasStatus, gates }: Serving,
): KindRules {
  const behaviour = (latest.before ?? []).reduce(
    (later, [change, earlier]) => (minor < change ? { ...later, ...earlier } : later),
    latest,
  );
  const { beyondStatus = SPEC } = behaviour;
  const persist = (object: JsonObject): JsonObject => roundTrip(object, struct, { stored: true });

  function prepare(
    object: JsonObject,
    old: JsonObject | undefined,
    endpoint: Endpoint,
    undecoded?: JsonObject,
  ): JsonObject {
    if (endpoint === 'status')
      return beyondStatus.reduce((next, keys) => withIn(next, keys, getIn(old, ...keys)), object);
    const resets = hasStatus && (old || !behaviour.createdWithStatus);
    const reset = resets ? withIn(object, ['status'], (old ?? zeroStruct(struct)).status) : object;
    const enabled = gates.reduce((next, gate) => gate(next, old), reset);
    const prepared = behaviour.prepare?.(enabled, old) ?? enabled;
    if (!behaviour.generation) return prepared;
    if (!old) return withIn(prepared, GENERATION, 1);
    const changed =
      behaviour.generation.some((keys) => !sameMeaning(getIn(prepared, ...keys), getIn(old, ...keys))) ||
      behaviour.seemsChanged?.(undecoded ?? object);
    return changed ? withIn(prepared, GENERATION, Number(getIn(old, ...GENERATION) ?? 0) + 1) : prepared;
  }

  function faultsOf(object: JsonObject, old: Cursor | undefined, endpoint: Endpoint, undecoded = object): FieldError[] {
    const errors: FieldError[] = [];
    const next = Cursor.on(object, errors, '', minor);
    checkMetadata(next.get('metadata'), old?.get('metadata'), behaviour.name ?? dnsSubdomain);
    if (endpoint === 'status') {
      if (old) behaviour.checkStatus?.(next.get('status'), old.get('status'));
      return errors;
    }
    if (!behaviour.plainFinalizers) next.get('metadata', 'finalizers').items.forEach(checkFinalizerDomain);
    behaviour.check?.(next, old);
    if (old) behaviour.checkUpdate?.(next, old, undecoded);
    return errors;
  }

  function newFaultsOf(
    object: JsonObject,
    stored: JsonObject | undefined,
    endpoint: Endpoint,
    undecoded?: JsonObject,
  ): FieldError[] {
    const errors = faultsOf(object, stored && Cursor.on(stored), endpoint, undecoded);
    if (!stored || errors.length === 0) return errors;
    // The stored object may come from another release of Kubernetes, with other defaults and other rules.
    // What its server has accepted once is not held against an update.
    const old = persist(stored);
    const spell = ({ field, message, rule }: FieldError): string =>
      rule === 'strict-address' ? message : `${field}: ${message}`;
    const accepted = new Set(faultsOf(old, Cursor.on(old), endpoint).map(spell));
    return faultsOf(object, Cursor.on(old), endpoint, undecoded).filter((error) => !accepted.has(spell(error)));
  }

  const validate: KindRules['validate'] = (object, old, endpoint, undecoded) => {
    const found = newFaultsOf(object, old, endpoint, undecoded);
    if (found.length === 0) return found;
    const errors = besideUnknownFields(
      found,
      unknownFieldsIn(object, struct).map(({ path }) => path),
    );
    return (isNewer ? certainErrors(errors, object, old, minor) : errors).map(({ rule: _, ...error }) => error);
  };

  return {
    blank: () => zeroStruct(struct),
    decode: (object, onUnknownField) => roundTrip(object, struct, { onUnknownField }),
    decodeInMemory: (object) => roundTrip(object, struct, { inMemory: true }),
    prepare,
    validate,
    persist,
    unowned: { main: hasStatus ? [['status']] : [], status: beyondStatus },
    createsOnReplace: behaviour.createsOnReplace,
    replaceNeedsVersion: behaviour.replaceNeedsVersion,
    finalizersOnDelete: behaviour.finalizersOnDelete,
    deleteReturnsObject: behaviour.deleteReturnsObject,
  };
}
