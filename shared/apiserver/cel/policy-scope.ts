// The expressions of admission policies, and the conditions of webhooks.
import type { CelValue } from '@bufbuild/cel';
import { fieldErrors } from '../meta/status.ts';
import { type Json, type JsonObject, objectIn, objectsIn, stringIn } from '../../value/json.ts';
import { compile } from './compile.ts';
import type { Judgement } from './crd-compile.ts';
import { Inputs } from './inputs.ts';
import { messageIn } from './message.ts';
import { fail, type Halt, Meter, undecided } from './meter.ts';
import { evaluate, type Outcome, programOf } from './program.ts';
import { DYN, type Type } from './types.ts';
import { LAZY, UNKNOWN } from './values.ts';

const AUTHORIZER = UNKNOWN.of('it asks the authorizer');
/** Policies have no schemas, so one object converts alike for all of them. */
const INPUTS = new Inputs();

/** What one policy's expressions see of one request. A variable is worked out once, when it is first read. */
export class PolicyScope {
  readonly #given: Readonly<Record<string, Json>>;
  readonly #expressions: ReadonlyMap<string, string>;
  readonly #variables = new Map<string, Outcome>();
  readonly #memory = { bytes: 0 };

  constructor(given: Readonly<Record<string, Json>>, variables: readonly JsonObject[] = []) {
    this.#given = given;
    this.#expressions = new Map(
      variables.map((each) => [stringIn(each, 'name') ?? '', stringIn(each, 'expression') ?? '']),
    );
  }

  test(expression: string): { readonly holds: boolean } | Halt {
    const outcome = this.#evaluate(expression);
    if ('value' in outcome) return { holds: outcome.value === true };
    return 'error' in outcome ? { error: `expression '${expression}' resulted in error: ${outcome.error}` } : outcome;
  }

  message(expression: string): string | undefined {
    return messageIn(this.#evaluate(expression));
  }

  #evaluate(expression: string): Outcome {
    const program = programOf(expression);
    const values: Record<string, CelValue> = {
      authorizer: AUTHORIZER,
      variables: LAZY.of((name) => this.#variable(name)),
    };
    for (const [name, value] of Object.entries(this.#given))
      if (program.names.has(name)) values[name] = INPUTS.of(value);
    return evaluate(program, values, new Meter(this.#memory));
  }

  #variable(name: string): CelValue | undefined {
    const expression = this.#expressions.get(name);
    if (expression === undefined) return undefined;
    let outcome = this.#variables.get(name);
    if (!outcome) {
      this.#variables.set(name, { error: 'it refers to itself' });
      outcome = this.#evaluate(expression);
      this.#variables.set(name, outcome);
    }
    if ('value' in outcome) return outcome.value;
    return 'error' in outcome
      ? fail(`composited variable "${name}" fails to evaluate: ${outcome.error}`)
      : undecided(outcome.undecided);
  }
}

/** The lists of a policy or a webhook that hold expressions, each with its keys and the type that they must have. */
const LISTS = [
  ['variables', 'expression', undefined],
  ['matchConditions', 'expression', 'bool'],
  ['validations', 'expression', 'bool'],
  ['validations', 'messageExpression', 'string'],
  ['auditAnnotations', 'valueExpression', undefined],
] as const;

/** Compiles the expressions of a ValidatingAdmissionPolicy or of a configuration of webhooks. */
export function policyFaults(object: JsonObject, old: JsonObject | undefined, minor: number): Judgement {
  const holdersIn = (each: JsonObject | undefined): [string, JsonObject][] => [
    ['spec', objectIn(each, 'spec') ?? {}],
    ...objectsIn(each, 'webhooks').map((webhook, index): [string, JsonObject] => [`webhooks[${index}]`, webhook]),
  ];
  const known = new Set(
    holdersIn(old).flatMap(([, holder]) =>
      LISTS.flatMap(([list, key]) => objectsIn(holder, list).map((item) => item[key])),
    ),
  );
  const judgement: Judgement = { errors: [], undecided: [] };
  for (const [path, holder] of holdersIn(object)) {
    const variables = new Map<string, Type>();
    const names = [
      'object',
      'oldObject',
      'request',
      'namespaceObject',
      'authorizer',
      ...(holder.paramKind ? ['params'] : []),
    ];
    const scope = new Map(names.map((name) => [name, DYN])).set('variables', {
      name: 'object',
      field: (name) => variables.get(name),
    });
    for (const [list, key, wanted] of LISTS) {
      for (const [index, item] of objectsIn(holder, list).entries()) {
        const text = stringIn(item, key)?.trim();
        if (!text) continue;
        const compiled = compile(text, scope, minor, !known.has(item[key]));
        if (list === 'variables') variables.set(stringIn(item, 'name') ?? '', DYN);
        const isMistyped = 'type' in compiled && wanted && ![wanted, 'dyn'].includes(compiled.type.name);
        const fault = 'fault' in compiled ? compiled.fault : isMistyped && `must evaluate to ${wanted}`;
        if (fault) judgement.errors.push(fieldErrors.invalid(`${path}.${list}[${index}].${key}`, text, fault));
        if ('undecided' in compiled) judgement.undecided.push(`${text}: ${compiled.undecided}`);
      }
    }
  }
  return judgement;
}
