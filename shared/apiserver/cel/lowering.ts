// Turns syntax into the tree that the library plans. It is given only logic and plain loops. Every other step is a call
// to `@apply`, which runs a closure from here, so that each is metered and knows Kubernetes' values.
import { CelScalar, type CelValue, celEnv, celFunc, celList, celMap, isCelList, isCelUint, plan } from '@bufbuild/cel';
import { invoke } from './functions.ts';
import { fail, Meter } from './meter.ts';
import { childrenOf, type Item, type Literal, type Loop, type Syntax } from './syntax.ts';
import { areEqual, isMap, itemsIn, known, LAZY, NONE, OPTIONAL, Opaque } from './values.ts';

type Tree = object;
type Step = (...args: CelValue[]) => CelValue;

const BUILDER = new Opaque<CelValue[]>('builder');
const BYTES_PER_NODE = 48;
const ACCUMULATOR = '@result';

/** The steps of the plan that is running, which its tree names by position. */
let running: readonly Step[] = [];
const ENVIRONMENT = celEnv({
  funcs: [
    celFunc('@apply', [CelScalar.DYN, CelScalar.DYN], CelScalar.DYN, (index, args) =>
      (running[Number(index)] as Step)(...(args as Iterable<CelValue>)),
    ),
  ],
});

const tree = (kind: string, value: object): Tree => ({ id: 0n, exprKind: { case: kind, value } });
const constant = (type: string, value: unknown): Tree =>
  tree('constExpr', { constantKind: { case: `${type}Value`, value } });
const name = (text: string): Tree => tree('identExpr', { name: text });
const operator = (text: string, ...args: Tree[]): Tree => tree('callExpr', { function: text, args });
const list = (elements: readonly Tree[]): Tree => tree('listExpr', { elements, optionalIndices: [] });
const [TRUE, FALSE, RESULT] = [constant('bool', true), constant('bool', false), name(ACCUMULATOR)];

/** A loop over nothing gives a value a name. */
const bind = (accuVar: string, accuInit: Tree, result: Tree): Tree =>
  tree('comprehensionExpr', {
    iterVar: '@',
    iterRange: list([]),
    accuVar,
    accuInit,
    loopCondition: FALSE,
    loopStep: FALSE,
    result,
  });

/** The result is a value, or the library's error. */
export function planOf(syntax: Syntax): (bindings: Record<string, unknown>) => unknown {
  const lowering = new Lowering();
  const run = plan(ENVIRONMENT, lowering.lower(syntax) as never) as (bindings: unknown) => unknown;
  const { steps } = lowering;
  return (bindings) => {
    const outer = running;
    running = steps;
    try {
      return run(bindings);
    } finally {
      running = outer;
    }
  };
}

class Lowering {
  readonly steps: Step[] = [];

  lower(node: Syntax): Tree {
    const lowered = (): Tree[] => childrenOf(node).map((child) => this.lower(child));
    switch (node.kind) {
      case 'literal':
        return literal(node);
      case 'name':
        return name(node.name);
      case 'select':
        return this.#apply((of) => member(of, node.field, node.mode), ...lowered());
      case 'list':
        return this.#apply(
          (...values) => celList(values.flatMap((value, index) => present(value, node.items[index]))),
          ...lowered(),
        );
      case 'map': {
        const pairs = (flat: CelValue[]): CelValue[] =>
          node.entries.flatMap((entry, index) =>
            present(flat[2 * index + 1] ?? null, entry).flatMap((value) => [flat[2 * index] ?? null, value]),
          );
        return this.#apply((...flat) => mapOf(pairs(flat)), ...lowered());
      }
      case 'loop':
        return node.macro.startsWith('opt') ? this.#mapOptional(node) : this.#loop(node);
      case 'call':
        return this.#call(node.name, node.isMethod, lowered());
    }
  }

  #apply(step: Step, ...args: Tree[]): Tree {
    return operator('@apply', constant('double', this.steps.push(step) - 1), list(args));
  }

  #call(called: string, isMethod: boolean, args: Tree[]): Tree {
    if (called === '_&&_' || called === '_||_' || called === '_?_:_') return operator(called, ...args);
    if (called === '_[_]' || called === '_[?_]')
      return this.#apply((of, key) => member(of, key, called === '_[_]' ? 'plain' : 'optional'), ...args);
    const [first, otherwise] = args;
    if (isMethod && first && otherwise && (called === 'or' || called === 'orValue'))
      return this.#ifPresent(first, (value) => (called === 'or' ? name('@optional') : value), otherwise);
    return this.#apply((...values) => invoke(called, isMethod, values), ...args);
  }

  #ifPresent(optional: Tree, use: (value: Tree) => Tree, otherwise: Tree): Tree {
    const isPresent = this.#apply((held) => OPTIONAL.in(held) !== undefined, name('@optional'));
    const value = this.#apply((held) => OPTIONAL.in(held) ?? null, name('@optional'));
    return bind('@optional', optional, operator('_?_:_', isPresent, use(value), otherwise));
  }

  #mapOptional({ macro, range, variables: [variable = ''], body }: Loop): Tree {
    const mapped = macro === 'optMap' ? this.#apply((value) => OPTIONAL.of(value), this.lower(body)) : this.lower(body);
    return this.#ifPresent(this.lower(range), (value) => bind(variable, value, mapped), name('@optional'));
  }

  #loop(node: Loop): Tree {
    const { macro, variables } = node;
    const [first = '', second] = variables;
    const nodes = childrenOf(node)
      .slice(1)
      .reduce((sum, child) => sum + ownNodes(child), 0);
    const isTest = macro === 'all' || macro === 'exists';
    const tick = this.#apply(() => {
      Meter.active.cost(isTest ? 3 : 1, nodes + (isTest || macro === 'exists_one' ? 4 : 13));
      return true;
    });
    const { start, goesOn, step, result } = isTest ? this.#test(node) : this.#gathering(node, nodes);
    const part = (index: number): Tree => this.#apply((pair) => itemsIn(pair)[index] ?? null, name('@pair'));
    const loopStep = second === undefined ? step : bind(first, part(0), bind(second, part(1), step));
    return tree('comprehensionExpr', {
      iterVar: second === undefined ? first : '@pair',
      iterRange: this.#apply(second === undefined ? keysOrItems : pairsIn, this.lower(node.range)),
      accuVar: ACCUMULATOR,
      accuInit: start,
      loopCondition: operator('_&&_', goesOn, tick),
      loopStep,
      result,
    });
  }

  #test({ macro, body }: Loop): Record<'start' | 'goesOn' | 'step' | 'result', Tree> {
    const isAll = macro === 'all';
    return {
      start: isAll ? TRUE : FALSE,
      goesOn: operator('@not_strictly_false', isAll ? RESULT : operator('!_', RESULT)),
      step: operator(isAll ? '_&&_' : '_||_', RESULT, this.lower(body)),
      result: RESULT,
    };
  }

  /** The other macros gather values in place, and make their result of those. */
  #gathering(
    { macro, variables, filter, body }: Loop,
    nodes: number,
  ): Record<'start' | 'goesOn' | 'step' | 'result', Tree> {
    const selects = macro === 'filter' || macro === 'exists_one';
    const key = name(variables[0] ?? '');
    const gathered = selects
      ? [key]
      : macro === 'transformMap' || macro === 'sortBy'
        ? [key, this.lower(body)]
        : [this.lower(body)];
    const append: Step = (builder, ...values) => {
      Meter.active.allocate(selects ? 8 : BYTES_PER_NODE * nodes);
      BUILDER.in(builder).push(...values);
      return builder;
    };
    const [condition, added] = [selects ? body : filter, this.#apply(append, RESULT, ...gathered)];
    return {
      start: this.#apply(() => BUILDER.of([])),
      goesOn: TRUE,
      step: condition ? operator('_?_:_', this.lower(condition), added, RESULT) : added,
      result: this.#apply((builder) => finished(macro, BUILDER.in(builder)), RESULT),
    };
  }
}

function literal({ type, value }: Literal): Tree {
  return constant(type === 'int' || type === 'uint' ? `${type}64` : type, value);
}

/** Those that one round evaluates. An inner loop pays for its own rounds. */
function ownNodes(node: Syntax): number {
  const children = node.kind === 'loop' ? [node.range] : childrenOf(node);
  return children.reduce(
    (sum, child) => sum + ownNodes(child),
    node.kind === 'list' ? 10 : node.kind === 'map' ? 30 : 1,
  );
}

function present(value: CelValue, item: Item | undefined): CelValue[] {
  const held = item?.isOptional ? OPTIONAL.in(value) : value;
  return held === undefined ? [] : [held];
}

function finished(macro: string, values: CelValue[]): CelValue {
  if (macro === 'exists_one') return values.length === 1;
  if (macro === 'transformMap') return mapOf(values);
  if (macro === 'transformMapEntry') return mapOf(values.flatMap((map) => itemsIn(pairsIn(map)).flatMap(itemsIn)));
  return macro === 'sortBy' ? invoke('@sortBy', false, [celList(values)]) : celList(values);
}

/** Of keys and values in turn. */
function mapOf(flat: readonly CelValue[]): CelValue {
  const entries = new Map<string | bigint | boolean, CelValue>();
  for (let index = 0; index < flat.length; index += 2) {
    const given = flat[index];
    const key = isCelUint(given) ? given.value : given;
    if (typeof key !== 'string' && typeof key !== 'bigint' && typeof key !== 'boolean')
      return fail('unsupported key type');
    entries.set(key, flat[index + 1] ?? null);
  }
  return celMap(entries);
}

function keysOrItems(range: CelValue): CelValue {
  if (!isMap(range) && !isCelList(range)) return fail('no such overload');
  Meter.active.work(range.size);
  return range;
}

function pairsIn(range: CelValue): CelValue {
  const pairs = isMap(range) ? [...range] : itemsIn(range).map((item, index) => [BigInt(index), item]);
  Meter.active.work(pairs.length);
  return celList(pairs);
}

/** Past an optional, a missing member is no error either. */
function member(of: CelValue, key: CelValue, mode: 'plain' | 'optional' | 'test'): CelValue {
  if (mode === 'plain') Meter.active.cost(1, 0);
  const isOptional = OPTIONAL.is(of);
  const holder = isOptional ? OPTIONAL.in(of) : of;
  const found = holder === undefined ? undefined : lookUp(holder, key);
  if (mode === 'test') return found !== undefined;
  if (mode === 'optional' || isOptional) return found === undefined ? NONE : OPTIONAL.of(known(found));
  if (found !== undefined) return known(found);
  const shown = typeof key === 'object' ? '' : String(key);
  return fail(isCelList(holder) ? `index out of bounds: ${shown}` : `no such key: ${shown}`);
}

function lookUp(holder: CelValue, key: CelValue): CelValue | undefined {
  if (LAZY.is(holder)) return typeof key === 'string' ? LAZY.in(holder)(key) : undefined;
  if (isMap(holder)) return holder.get(key as string);
  if (!isCelList(holder)) return undefined;
  const index = Number(
    isCelUint(key) ? key.value : typeof key === 'string' || typeof key === 'object' ? Number.NaN : key,
  );
  return Number.isInteger(index) && areEqual(key, index) ? holder.get(index) : fail('unsupported index type in list');
}
