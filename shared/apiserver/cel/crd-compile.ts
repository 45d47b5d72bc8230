// The checks that a CRD's rules get when the CRD is written.
import { itemsOf, LIST_TYPE, type Structural } from '../custom/structural.ts';
import { type FieldError, fieldErrors } from '../meta/status.ts';
import { equal, isObject, type JsonObject, objectIn, objectsIn, stringIn } from '../../value/json.ts';
import { compile } from './compile.ts';
import { estimatedCost } from './cost.ts';
import { hasRules, RULES } from './has-rules.ts';
import { freeNames } from './syntax.ts';
import { boundOf, DYN, generic, leastBytes, REQUEST_BYTES, typeOfSchema } from './types.ts';

export interface Judgement {
  readonly errors: FieldError[];
  /** What could not be settled, and why. */
  readonly undecided: string[];
}

const COST = { rule: 10_000_000, schema: 100_000_000 };
/** The estimate is not exact, so only a cost this far over the limit is sure to be refused. */
const MARGIN = 1.5;
const ADVICE =
  'try simplifying the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, and strings are declared';
const EXPRESSIONS = [
  ['rule', 'bool', 'cel expression must evaluate to a bool'],
  ['messageExpression', 'string', 'messageExpression must evaluate to a string'],
] as const;

interface Place {
  readonly node: Structural;
  readonly path: string;
  /** How often the value can occur in one object, if its lists and maps are all bounded. */
  readonly occurrences: number | undefined;
  /** The path of a list above it whose items have no keys. */
  readonly unkeyed?: string;
  readonly isRoot?: boolean;
}

export function definitionFaults(definition: JsonObject, old: JsonObject | undefined, minor: number): Judgement {
  const schemasOf = (each: JsonObject | undefined): Structural[] =>
    objectsIn(each, 'spec', 'versions').map((version) => objectIn(version, 'schema', 'openAPIV3Schema') ?? {});
  const [schemas, stored] = [schemasOf(definition), schemasOf(old)];
  const known = new Set(stored.flatMap((root) => placesIn(rootPlace(root, '')).flatMap(({ node }) => textsIn(node))));
  const isShared = schemas.every((schema) => equal(schema, schemas[0]));
  const judgement: Judgement = { errors: [], undecided: [] };
  for (const [index, schema] of (isShared ? schemas.slice(0, 1) : schemas).entries()) {
    if (stored.some((each) => equal(each, schema))) continue;
    const path = isShared ? 'spec.validation.openAPIV3Schema' : `spec.versions[${index}].schema.openAPIV3Schema`;
    const costs = placesIn(rootPlace(schema, path)).map((place) => judgePlace(place, known, minor, judgement));
    if (costs.reduce((sum, cost) => sum + cost, 0) > COST.schema)
      judgement.undecided.push("its rules may together go over the server's cost limit");
  }
  return judgement;
}

const rootPlace = (node: Structural, path: string): Place => ({ node, path, occurrences: 1, isRoot: true });

function textsIn(node: Structural): string[] {
  return objectsIn(node, RULES).flatMap((rule) => EXPRESSIONS.flatMap(([key]) => stringIn(rule, key) ?? []));
}

function placesIn(place: Place): Place[] {
  const { node, path, occurrences, unkeyed } = place;
  if (!hasRules(node)) return [];
  const bound = boundOf(node);
  const repeated = occurrences === undefined || bound === undefined ? undefined : occurrences * bound;
  const [items, values] = [itemsOf(node), objectIn(node, 'additionalProperties')];
  const below: Place[] = Object.entries(objectIn(node, 'properties') ?? {}).flatMap(([name, property]) =>
    isObject(property) ? { node: property, path: `${path}.properties[${name}]`, occurrences, unkeyed } : [],
  );
  if (values) below.push({ node: values, path: `${path}.additionalProperties`, occurrences: repeated, unkeyed });
  if (items)
    below.push({
      node: items,
      path: `${path}.items`,
      occurrences: repeated,
      unkeyed: unkeyed ?? (node[LIST_TYPE] === 'map' ? undefined : path),
    });
  return [...(node[RULES] ? [place] : []), ...below.flatMap(placesIn)];
}

/** Gives the most that the place's rules may cost. */
function judgePlace(place: Place, known: ReadonlySet<string>, minor: number, { errors, undecided }: Judgement): number {
  const { node, path, unkeyed } = place;
  const self = typeOfSchema(node, place.isRoot) ?? DYN;
  const occurrences = place.occurrences ?? Math.floor(REQUEST_BYTES / (leastBytes(node) + 1));
  let total = 0;
  for (const [index, rule] of objectsIn(node, RULES).entries()) {
    const scope = new Map([
      ['self', self],
      ['oldSelf', rule.optionalOldSelf === true ? generic('optional', self) : self],
    ]);
    for (const [key, wanted, mistyped] of EXPRESSIONS) {
      const [text, field] = [stringIn(rule, key), `${path}.${RULES}[${index}].${key}`];
      if (!text?.trim()) continue;
      const refuse = (why: string): number => errors.push(fieldErrors.invalid(field, text, why));
      const compiled = compile(text, scope, minor, !known.has(text));
      if ('undecided' in compiled) undecided.push(`${text}: ${compiled.undecided}`);
      else if ('fault' in compiled) refuse(key === 'rule' ? compiled.fault : `${key} ${compiled.fault}`);
      else if (![wanted, 'dyn'].includes(compiled.type.name)) refuse(mistyped);
      else if (key === 'rule' && unkeyed && freeNames(compiled.syntax).has('oldSelf'))
        refuse(`oldSelf cannot be used on the uncorrelatable portion of the schema within ${unkeyed}`);
      else {
        const costWith = (guess: (sizes: number[]) => number): number =>
          estimatedCost(compiled.syntax, compiled.types, guess) * (key === 'rule' ? occurrences : 1);
        const [least, most] = [costWith(() => 0), costWith((sizes) => sizes.reduce((sum, size) => sum + size, 1))];
        if (least > MARGIN * COST.rule) errors.push(fieldErrors.forbidden(field, excess(key, least)));
        else if (most > COST.rule) undecided.push(`${text}: it may go over the server's cost limit`);
        total += most;
      }
    }
  }
  return total;
}

function excess(key: string, cost: number): string {
  const factor = cost / COST.rule;
  return `estimated ${key} cost exceeds budget by factor of ${factor > 100 ? 'more than 100' : factor.toFixed(1)}x (${ADVICE})`;
}
