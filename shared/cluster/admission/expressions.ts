// The CEL that the server runs, or compiles, as it validates one object.
import type { Judgement } from '../../apiserver/cel/crd-compile.ts';
import { hasRules, isRuled } from '../../apiserver/cel/has-rules.ts';
import { CEL } from '../../apiserver/cel/load.ts';
import { servedVersion } from '../../apiserver/custom/definition.ts';
import { rootSchemaOf } from '../../apiserver/custom/structural.ts';
import { CRD, describeRef, sameKind } from '../../apiserver/meta/object-ref.ts';
import { type FieldError, fieldErrors } from '../../apiserver/meta/status.ts';
import type { Admit } from '../../apiserver/meta/write-request.ts';
import type { ResourceType } from '../../apiserver/schema/resource-type.ts';
import { equal, type JsonObject, objectsIn } from '../../value/json.ts';
import { listed } from '../../value/text/wording.ts';
import { ADMISSION_GROUP, MUTATING_POLICY, POLICY } from './kinds.ts';
import { notEvaluated, type Write } from './request.ts';
import type { Review } from './review.ts';

const SOUND: Judgement = { errors: [], undecided: [] };
/** After one of these, the values may not have the types that the rules were compiled for. */
const BLOCKING = /^FieldValue(?:NotSupported|Required|TooLong|TooMany|TypeInvalid)$/;
const NOT_RUN =
  'some validation rules were not checked because the object was invalid; correct the existing errors to complete validation';
const SHOWN = 3;

/** `found` is what the kind's own validation has found. */
export function expressionErrors(write: Write, found: readonly FieldError[], review: Review): readonly FieldError[] {
  const { type, ref, object, old } = write;
  const { errors, undecided } = type.definition
    ? byRules(type, object, old, found)
    : found.length > 0
      ? SOUND
      : compiled(write, review);
  if (undecided.length === 0) return errors;
  const message = describeUndecided(undecided);
  review.remark(notEvaluated('cel-rule', message, `${describeRef(ref)}: ${message}`));
  return errors;
}

/** A CRD's own rules and nothing else, for a cluster without admission. What cannot be evaluated passes, with a warning. */
export async function rulesAlone(type: ResourceType, warn: (message: string) => void): Promise<Admit> {
  if (isRuled(type)) await CEL.ready;
  return {
    check(object, old, found) {
      const { errors, undecided } = byRules(type, object, old, found);
      if (undecided.length > 0) warn(describeUndecided(undecided));
      return errors;
    },
  };
}

function describeUndecided(undecided: readonly string[]): string {
  const brief = [...new Set(undecided)].map((text) => text.replace(/\s+/g, ' '));
  return `Some CEL is not evaluated. ${listed(brief, SHOWN)}.`;
}

function byRules(
  type: ResourceType,
  object: JsonObject,
  old: JsonObject | undefined,
  found: readonly FieldError[],
): Judgement {
  const version = servedVersion(type);
  const root = type.definition && version && rootSchemaOf(type.definition, version);
  if (!root || !hasRules(root)) return SOUND;
  if (found.some(({ reason }) => BLOCKING.test(reason)))
    return { ...SOUND, errors: [fieldErrors.invalid('<nil>', null, NOT_RUN)] };
  return CEL.value.judgeByRules(root, object, old);
}

function compiled({ type, object, old }: Write, { surroundings: { minor } }: Review): Judgement {
  const isDefinition = sameKind(type, CRD);
  if (!isDefinition && type.group !== ADMISSION_GROUP) return SOUND;
  if (old && equal(object.spec, old.spec) && equal(object.webhooks, old.webhooks)) return SOUND;
  if (isDefinition) return hasRules(object.spec) ? CEL.value.definitionFaults(object, old, minor) : SOUND;
  if (sameKind(type, MUTATING_POLICY)) return { ...SOUND, undecided: ['Whether its expressions compile is not known'] };
  const hasExpressions =
    sameKind(type, POLICY) || objectsIn(object, 'webhooks').some((webhook) => webhook.matchConditions);
  return hasExpressions ? CEL.value.policyFaults(object, old, minor) : SOUND;
}
