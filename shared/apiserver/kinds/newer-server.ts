// Which of the engine's objections still count on a server that it has no data for.
import { CannotTell, type FieldError } from '../meta/status.ts';
import { isImmutableCause } from '../validation/immutable.ts';
import { getIn, type JsonObject } from '../../value/json.ts';

type Loosening = (error: FieldError, object: JsonObject, old: JsonObject | undefined) => boolean;

/** Rules that a later Kubernetes is known to loosen, or that already have a feature gate which does. */
const LOOSENED: readonly Loosening[] = [
  ({ rule }) => rule === 'open-list',
  // A suspended Job's resources and a volume's node affinity may change.
  ({ field }, { kind }, old) => kind === 'Job' && field === 'spec.template' && getIn(old, 'spec', 'suspend') === true,
  ({ field }, { kind }) => kind === 'PersistentVolume' && field === 'nodeAffinity',
];

const parentOf = (field: string): string => field.slice(0, Math.max(field.lastIndexOf('.'), 0));

/**
 * Leaves out the errors that come of not knowing a field: those inside it, and those that fault the struct around it,
 * where it may be the one member that is required. A change to what is immutable counts all the same.
 */
export function besideUnknownFields(errors: readonly FieldError[], unknown: readonly string[]): FieldError[] {
  return errors.filter(
    (error) =>
      isImmutableCause(error) ||
      !unknown.some(
        (path) =>
          error.field === parentOf(path) ||
          `${error.field}.`.startsWith(`${path}.`) ||
          error.field.startsWith(`${path}[`),
      ),
  );
}

/** The errors that a later version must find too. If there are only others, the outcome cannot be told. */
export function certainErrors(
  errors: readonly FieldError[],
  object: JsonObject,
  old: JsonObject | undefined,
  minor: number,
): FieldError[] {
  const certain = errors.filter((error) => !LOOSENED.some((loosens) => loosens(error, object, old)));
  const [doubt] = errors;
  if (certain.length > 0 || !doubt) return certain;
  throw new CannotTell(
    `Kubernetes 1.${minor} is newer than Fieldgate's rules, and may allow what they refuse: ${doubt.field}: ${doubt.message}`,
  );
}
