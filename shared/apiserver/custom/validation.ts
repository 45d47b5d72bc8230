import { type FieldError, fieldErrors } from '../meta/status.ts';
import { asList } from '../merge/shape.ts';
import { Budget, withinBudget } from '../../value/budget.ts';
import {
  equal,
  getIn,
  isNumber,
  isObject,
  type Json,
  type JsonObject,
  listIn,
  objectsIn,
  stringIn,
} from '../../value/json.ts';
import { canonicalJson } from '../../value/json-text.ts';
import { copyWeight } from '../../value/size.ts';
import { mapKeyOf } from './extensions.ts';
import { fitsFormat } from './formats.ts';
import { matchesPattern, spendSteps } from './pattern.ts';
import { itemsOf, LIST_TYPE, listKeysOf, memberOf, type Structural } from './structural.ts';

/** How a value breaks its OpenAPI schema on Kubernetes 1.`minor`. As on the server, a part that has not changed since `old` is let be. */
export function valueErrors(
  value: Json,
  old: Json | undefined,
  node: Structural,
  path: string,
  minor = 0,
): FieldError[] {
  return withinBudget(() => {
    const validator = new Validator(minor);
    validator.check(value, old, node, path);
    return validator.errors;
  });
}

/** Steps for holding a value against one schema, and for each character of an error, which is kept. */
const STEPS_TO = { check: 4, complain: 5 };

/** The server's name for the field of an error that has none. */
const NO_FIELD = '<nil>';

/** From this minor version on, a number must fit its format. */
export const RANGES_SINCE = 36;
/** By type and format. A number that fits neither a 64-bit integer nor a double is refused before it gets here. */
const RANGES: ReadonlyMap<string, readonly [number, number]> = new Map([
  ['integer int32', [-(2 ** 31), 2 ** 31 - 1]],
  ['number float', [-3.4028235677973362e38, 3.4028235677973362e38]],
]);

function typeOf(value: Json): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  return typeof value === 'bigint' || Number.isSafeInteger(value) ? 'integer' : typeof value;
}

function typesAllowedBy(node: Structural): string[] {
  if (node['x-kubernetes-int-or-string'] === true) return ['integer', 'string'];
  return typeof node.type === 'string' && node.type ? [node.type] : [];
}

class Validator {
  readonly errors: FieldError[] = [];
  readonly #budget = Budget.current();
  readonly #minor: number;

  constructor(minor: number) {
    this.#minor = minor;
  }

  check(value: Json, old: Json | undefined, node: Structural, path: string): void {
    if (old !== undefined && equal(value, old)) return;
    spendSteps(
      this.#budget,
      STEPS_TO.check + listIn(node, 'required').length + (typeof value === 'string' ? value.length >> 3 : 0),
    );
    if (value === null && node.nullable === true) return this.#enum(value, node, path);
    const [type, allowed] = [typeOf(value), typesAllowedBy(node)];
    if (allowed.length > 0 && !allowed.includes(type) && !(type === 'integer' && allowed.includes('number'))) {
      const why = `${path} in body must be of type ${allowed.join(',')}: "${type}"`;
      this.#add(fieldErrors.wrongType(path || NO_FIELD, type, why));
      return;
    }
    this.#enum(value, node, path);
    if (value === null) return;
    if (typeof value === 'string') this.#string(value, node, path);
    else if (isNumber(value)) this.#number(value, node, path);
    else if (Array.isArray(value)) this.#list(value, old, node, path);
    else if (isObject(value)) this.#map(value, old, node, path);
    this.#junctors(value, node, path);
  }

  #add(error: FieldError): void {
    spendSteps(this.#budget, error.message.length * STEPS_TO.complain);
    this.errors.push(error);
  }

  #fail(path: string, value: Json, why: string): void {
    this.#add(fieldErrors.invalid(path || NO_FIELD, value, `${path} in body ${why}`.trim()));
  }

  #enum(value: Json, node: Structural, path: string): void {
    const choices = listIn(node, 'enum');
    if (choices.length > 0)
      spendSteps(this.#budget, choices.length * (isObject(value) || Array.isArray(value) ? copyWeight(value) : 1));
    if (choices.length === 0 || (value !== null && choices.some((choice) => equal(choice, value)))) return;
    this.#add(fieldErrors.unsupported(path, value, choices));
  }

  #string(value: string, { minLength, maxLength, pattern, format }: Structural, path: string): void {
    const length = isNumber(minLength) || isNumber(maxLength) ? Array.from(value).length : 0;
    if (isNumber(maxLength) && length > maxLength) this.#add(fieldErrors.tooLong(path, Number(maxLength)));
    else if (isNumber(minLength) && length < minLength)
      this.#fail(path, value, `should be at least ${minLength} chars long`);
    else if (typeof pattern === 'string' && !matchesPattern(pattern, value)) {
      this.#fail(path, value, `should match '${pattern}'`);
    }
    if (typeof format === 'string' && !fitsFormat(format, value, path)) {
      this.#add(
        fieldErrors.wrongType(path, value, `${path} in body must be of type ${format}: ${JSON.stringify(value)}`),
      );
    }
  }

  #number(value: number | bigint, node: Structural, path: string): void {
    const { exclusiveMinimum, exclusiveMaximum } = node;
    const [type, format] = [stringIn(node, 'type'), stringIn(node, 'format')];
    const range = this.#minor >= RANGES_SINCE && RANGES.get(`${type} ${format}`);
    if (range && (value < range[0] || value > range[1]))
      this.#add(
        fieldErrors.invalid(NO_FIELD, '', `Checked value must be of type ${type} with format ${format} in ${path}`),
      );
    // The server cuts the fraction off a bound before it holds an integer against it.
    const [minimum, maximum, multipleOf] = [node.minimum, node.maximum, node.multipleOf].map((bound) =>
      typeof bound === 'number' && typeOf(value) === 'integer' ? Math.trunc(bound) : bound,
    );
    if (isNumber(minimum) && (exclusiveMinimum ? value <= minimum : value < minimum)) {
      this.#fail(path, value, `should be greater than ${exclusiveMinimum ? '' : 'or equal to '}${minimum}`);
    }
    if (isNumber(maximum) && (exclusiveMaximum ? value >= maximum : value > maximum)) {
      this.#fail(path, value, `should be less than ${exclusiveMaximum ? '' : 'or equal to '}${maximum}`);
    }
    if (!isNumber(multipleOf)) return;
    const times = Number(value) / Number(multipleOf);
    if (!(Math.abs(times - Math.round(times)) < 1e-9)) this.#fail(path, value, `should be a multiple of ${multipleOf}`);
  }

  #size(size: number, least: Json | undefined, most: Json | undefined, path: string, noun: string): void {
    if (isNumber(least) && size < least) this.#fail(path, size, `should have at least ${least} ${noun}`);
    if (isNumber(most) && size > most) this.#add(fieldErrors.tooMany(path, size, Number(most)));
  }

  #list(items: Json[], old: Json | undefined, node: Structural, path: string): void {
    this.#size(items.length, node.minItems, node.maxItems, path, 'items');
    const itemNode = itemsOf(node);
    if (!itemNode) return;
    // Only keys can tell which old item a new one was.
    const keys = listKeysOf(node);
    const identity = (item: Json): string => canonicalJson(mapKeyOf(item, keys));
    const oldItems = node[LIST_TYPE] === 'map' ? new Map(asList(old).map((item) => [identity(item), item])) : undefined;
    for (const [index, item] of items.entries())
      this.check(item, oldItems?.get(identity(item)), itemNode, `${path}[${index}]`);
  }

  #map(object: JsonObject, old: Json | undefined, node: Structural, path: string): void {
    const entries = Object.entries(object);
    spendSteps(this.#budget, entries.length);
    const inside = (key: string): string => (path ? `${path}.${key}` : key);
    this.#size(entries.length, node.minProperties, node.maxProperties, path, 'properties');
    for (const [key, value] of entries) {
      const member = memberOf(node, key);
      if (member) this.check(value, getIn(old, key), member, inside(key));
      else if (node.additionalProperties === false) this.#fail(inside(key), key, 'is a forbidden property');
    }
    for (const key of listIn(node, 'required')) {
      if (typeof key === 'string' && !Object.hasOwn(object, key)) this.#add(fieldErrors.required(inside(key)));
    }
  }

  #junctors(value: Json, node: Structural, path: string): void {
    const errorsUnder = (alternative: Structural): FieldError[] => {
      const trial = new Validator(this.#minor);
      trial.check(value, undefined, alternative, path);
      return trial.errors;
    };
    const outcomesOf = (junctor: string): FieldError[][] => objectsIn(node, junctor).map(errorsUnder);
    // The server files these under no field, beside the errors of the alternative that came closest.
    const fail = (why: string, errors: readonly FieldError[] = []): void => {
      for (const error of [fieldErrors.invalid(NO_FIELD, '', `"${path}" must ${why}`), ...errors]) this.#add(error);
    };
    const closest = (outcomes: FieldError[][]): FieldError[] =>
      outcomes.reduce((best, errors) => (errors.length < best.length ? errors : best));
    const [allOf, anyOf, oneOf] = [outcomesOf('allOf').flat(), outcomesOf('anyOf'), outcomesOf('oneOf')];
    if (allOf.length > 0) fail('validate all the schemas (allOf)', allOf);
    if (anyOf.length > 0 && closest(anyOf).length > 0) fail('validate at least one schema (anyOf)', closest(anyOf));
    if (oneOf.length > 0 && oneOf.filter((errors) => errors.length === 0).length !== 1)
      fail('validate one and only one schema (oneOf)', closest(oneOf));
    if (isObject(node.not) && errorsUnder(node.not).length === 0) fail('not validate the schema (not)');
  }
}
