// Holds a custom resource against the rules in its schema.
import { mapKeyOf } from '../custom/extensions.ts';
import { itemsOf, LIST_TYPE, listKeysOf, propertyOf, type Structural } from '../custom/structural.ts';
import { asList } from '../merge/shape.ts';
import { type FieldError, fieldErrors } from '../meta/status.ts';
import { equal, getIn, isObject, type Json, type JsonObject, objectIn, objectsIn, stringIn } from '../../value/json.ts';
import { canonicalJson } from '../../value/json-text.ts';
import type { Judgement } from './crd-compile.ts';
import { Inputs } from './inputs.ts';
import { hasRules, RULES } from './has-rules.ts';
import { messageIn } from './message.ts';
import { Meter } from './meter.ts';
import { evaluate, programOf } from './program.ts';
import { NONE, OPTIONAL } from './values.ts';

interface Place {
  readonly node: Structural;
  readonly path: string;
  readonly value: Json;
  /** Undefined for a new value, and for an item of a list without keys. */
  readonly old: Json | undefined;
  /** Whether the update leaves it as it was. A rule that it already broke is then let be. */
  readonly isUnchanged: () => boolean;
}

/** Beyond what any object that is meant to be stored has. */
const MOST_FINDINGS = 1000;

export function judgeByRules(root: Structural, object: JsonObject, old: JsonObject | undefined): Judgement {
  const walk = new Walk();
  walk.visit({ node: root, path: '', value: object, old, isUnchanged: () => equal(object, old) });
  return walk;
}

class Walk implements Judgement {
  readonly errors: FieldError[] = [];
  readonly undecided: string[] = [];
  readonly #inputs = new Inputs();
  #isOver = false;

  visit(place: Place): void {
    const { node, value } = place;
    if (value === null || this.#isOver || !hasRules(node)) return;
    for (const rule of objectsIn(node, RULES)) if (!this.#isOver) this.#judge(rule, place);
    if (Array.isArray(value)) this.#items(value, place);
    else if (isObject(value)) this.#members(value, place);
  }

  #members(object: JsonObject, place: Place): void {
    for (const [key, value] of Object.entries(object)) {
      const property = propertyOf(place.node, key);
      const node = property ?? objectIn(place.node, 'additionalProperties');
      const path = property ? joined(place.path, key) : `${place.path}[${key}]`;
      if (node) this.visit(below(place, node, path, value, getIn(place.old, key)));
    }
  }

  #items(items: readonly Json[], place: Place): void {
    const node = itemsOf(place.node);
    if (!node || !hasRules(node)) return;
    const keys = listKeysOf(place.node);
    const identity = (item: Json): string => canonicalJson(mapKeyOf(item, keys));
    const stored =
      place.node[LIST_TYPE] === 'map' ? new Map(asList(place.old).map((item) => [identity(item), item])) : undefined;
    let isUnchanged: boolean | undefined;
    const list = { ...place, isUnchanged: () => (isUnchanged ??= place.isUnchanged()) };
    for (const [index, item] of items.entries())
      this.visit(below(list, node, `${place.path}[${index}]`, item, stored?.get(identity(item))));
  }

  #judge(rule: JsonObject, place: Place): void {
    const { node, path, value, old = null } = place;
    const text = stringIn(rule, 'rule')?.trim() ?? '';
    const program = programOf(text);
    const isTransition = program.names.has('oldSelf');
    if (isTransition && old === null && rule.optionalOldSelf !== true) return;
    const before = old === null || !(isTransition || rule.messageExpression) ? undefined : this.#inputs.of(old, node);
    const values = { self: this.#inputs.of(value, node), ...(before !== undefined && { oldSelf: before }) };
    const oldSelf = before === undefined ? NONE : OPTIONAL.of(before);
    const meter = new Meter();
    const outcome = evaluate(program, rule.optionalOldSelf === true ? { ...values, oldSelf } : values, meter);
    const label = stringIn(rule, 'message')?.trim() || text;
    const type = stringIn(node, 'type') ?? '';
    this.#isOver = meter.halt !== undefined || this.errors.length + this.undecided.length >= MOST_FINDINGS;

    if ('undecided' in outcome) this.undecided.push(`${label}: ${outcome.undecided}`);
    else if ('error' in outcome)
      this.errors.push(fieldErrors.invalid(path || '<nil>', type, failure(outcome.error, label)));
    else if (outcome.value !== true && (isTransition || !place.isUnchanged())) {
      const computed = stringIn(rule, 'messageExpression');
      const message =
        (computed && messageIn(evaluate(programOf(computed), values))) ||
        (rule.message ? label : `failed rule: ${text}`);
      this.errors.push(errorFor(rule, joined(path, relativePath(rule, node)) || '<nil>', type, message));
    }
  }
}

const joined = (path: string, rest: string): string => (path && rest ? `${path}.${rest}` : path + rest);

/** A value that has no old one to compare with is unchanged if what holds it is. */
function below(parent: Place, node: Structural, path: string, value: Json, old: Json | undefined): Place {
  return { node, path, value, old, isUnchanged: old === undefined ? parent.isUnchanged : () => equal(value, old) };
}

function failure(error: string, label: string): string {
  if (error.startsWith('no such overload'))
    return `'no such overload': call arguments did not match a supported operator, function or macro signature for rule: ${label}`;
  if (error.startsWith('operation cancelled'))
    return `'${error}': no further validation rules will be run due to call cost exceeds limit for rule: ${label}`;
  return `${error} evaluating rule: ${label}`;
}

/** A rule's `fieldPath`, such as `.labels['app']`, as validation spells it. */
function relativePath(rule: JsonObject, root: Structural): string {
  let [path, node]: [string, Structural | undefined] = ['', root];
  for (const [, plain, quoted = ''] of (stringIn(rule, 'fieldPath') ?? '').matchAll(
    /\.([^.[\]]+)|\['((?:\\.|[^'\\])*)'\]/g,
  )) {
    const key = plain ?? quoted.replace(/\\(.)/g, '$1');
    const property: Structural | undefined = node && propertyOf(node, key);
    [path, node] = property
      ? [joined(path, key), property]
      : [`${path}[${key}]`, objectIn(node, 'additionalProperties')];
  }
  return path;
}

function errorFor({ reason }: JsonObject, field: string, type: string, message: string): FieldError {
  if (reason === 'FieldValueForbidden') return fieldErrors.forbidden(field, message);
  if (reason === 'FieldValueRequired') return fieldErrors.required(field, message);
  return reason === 'FieldValueDuplicate'
    ? fieldErrors.duplicate(field, type)
    : fieldErrors.invalid(field, type, message);
}
