// Finds the faults for which the server refuses a new expression. Where the two could differ, it lets the expression pass.
import { patternFault } from './regex.ts';
import { signaturesOf } from './signatures.ts';
import { type Call, CompileError, type Item, type Loop, type Select, type Syntax } from './syntax.ts';
import { BOOL, DYN, describeType, generic, TYPE_NAMES, type Type } from './types.ts';

export type Scope = ReadonlyMap<string, Type>;

/** A name that this checker does not know. A newer server may. */
export class Undeclared extends CompileError {
  constructor(name: string) {
    super(`undeclared reference to '${name}' (in container '')`);
  }
}

const SINCE = { twoVariables: 32, sortBy: 34 };
const TAKES_PATTERN = new Set(['matches', 'find', 'findAll']);

export class Checker {
  /** Of each node that has been checked. */
  readonly types = new Map<Syntax, Type>();
  /** The minor version whose functions may be used. */
  readonly #minor: number;
  /** The arguments of `format` may be a list of mixed types. */
  #allowsMixed = false;

  constructor(minor: number) {
    this.#minor = minor;
  }

  /** Throws a CompileError. */
  check(node: Syntax, scope: Scope): Type {
    const type = this.#typeOf(node, scope);
    this.types.set(node, type);
    return type;
  }

  #typeOf(node: Syntax, scope: Scope): Type {
    switch (node.kind) {
      case 'literal':
        return { name: node.type };
      case 'name': {
        const type = scope.get(node.name) ?? (TYPE_NAMES.has(node.name) ? { name: 'type' } : undefined);
        // Types can also be named in full, as google.protobuf.Duration is.
        if (type ?? /^(?:google|net|kubernetes|optional_type)$/.test(node.name)) return type ?? DYN;
        throw new Undeclared(node.name);
      }
      case 'select':
        return selected(this.check(node.of, scope), node);
      case 'list':
        return generic('list', this.#common(node.items, scope));
      case 'map': {
        const keys = node.entries.map(({ key }) => ({ value: key, isOptional: false }));
        return generic('map', this.#common(keys, scope), this.#common(node.entries, scope));
      }
      case 'loop':
        return this.#loop(node, scope);
      case 'call':
        return this.#call(node, scope);
    }
  }

  #common(items: readonly Item[], scope: Scope): Type {
    const types = items.map(({ value, isOptional }) =>
      isOptional ? inner(this.check(value, scope)) : this.check(value, scope),
    );
    const [first = DYN] = types;
    const other = types.find((type) => !unifies(first, type, new Map()));
    if (other && !this.#allowsMixed)
      throw new CompileError(`expected type '${describeType(first)}' but found '${describeType(other)}'`);
    return types.every((type) => describeType(type) === describeType(first) && !type.field) ? unsized(first) : DYN;
  }

  #call({ name, isMethod, args }: Call, scope: Scope): Type {
    const outer = this.#allowsMixed;
    this.#allowsMixed ||= name === 'format';
    const types = args.map((each) => this.check(each, scope));
    this.#allowsMixed = outer;
    const signatures = signaturesOf(name).filter(({ since }) => since <= this.#minor);
    if (signatures.length === 0) throw new Undeclared(name);
    const [, pattern] = args;
    const fault =
      TAKES_PATTERN.has(name) &&
      pattern?.kind === 'literal' &&
      typeof pattern.value === 'string' &&
      patternFault(pattern.value);
    if (fault) throw new CompileError(`invalid ${name} argument: ${fault}`);

    const results = signatures.flatMap((signature) => {
      const bound = new Map<string, Type>();
      const fits =
        signature.isMethod === isMethod &&
        signature.parameters.length === types.length &&
        signature.parameters.every((parameter, index) => unifies(parameter, types[index] ?? DYN, bound));
      return fits ? [substituted(signature.result, bound)] : [];
    });
    const [result] = results;
    if (result) return results.every((each) => describeType(each) === describeType(result)) ? result : DYN;
    const shown = types.map(describeType);
    const applied = isMethod ? `${shown[0]}.(${shown.slice(1).join(', ')})` : `(${shown.join(', ')})`;
    throw new CompileError(`found no matching overload for '${name}' applied to '${applied}'`);
  }

  #loop({ macro, range, variables, filter, body }: Loop, scope: Scope): Type {
    if (this.#minor < (variables.length > 1 ? SINCE.twoVariables : macro === 'sortBy' ? SINCE.sortBy : 0))
      throw new Undeclared(macro);
    const over = this.check(range, scope);
    if (!(macro.startsWith('opt') ? ['optional', 'dyn'] : ['list', 'map', 'dyn']).includes(over.name))
      throw new CompileError(
        `expression of type '${describeType(over)}' cannot be range of a comprehension (must be list, map, or dynamic)`,
      );
    const [first = DYN, second = DYN] = over.parameters ?? [];
    const bound = variables.length > 1 && over.name === 'list' ? [{ name: 'int' }, first] : [first, second];
    const within = new Map([...scope, ...variables.map((name, index) => [name, bound[index] ?? DYN] as const)]);
    const isTest = ['all', 'exists', 'exists_one', 'filter'].includes(macro);
    const [condition, type] = [filter && this.check(filter, within), this.check(body, within)];
    const wrong = [condition, isTest ? type : undefined].find((each) => each && !unifies(BOOL, each, new Map()));
    if (wrong)
      throw new CompileError(`found no matching overload for '${macro}' applied to '(${describeType(wrong)})'`);
    if (macro === 'filter' || macro === 'sortBy') return generic('list', first);
    if (macro === 'transformMap') return generic('map', bound[0] ?? DYN, type);
    if (macro === 'optFlatMap' || macro === 'transformMapEntry') return type;
    return isTest ? BOOL : generic(macro === 'optMap' ? 'optional' : 'list', type);
  }
}

const inner = (type: Type): Type => (type.name === 'optional' ? (type.parameters?.[0] ?? DYN) : type);
const unsized = ({ size: _, ...type }: Type): Type => type;

function selected(of: Type, { field, mode }: Select): Type {
  const holder = inner(of);
  if (!holder.field && holder.name !== 'map' && holder.name !== 'dyn')
    throw new CompileError(`type '${describeType(holder)}' does not support field selection`);
  const type = holder.field ? holder.field(field) : (holder.parameters?.[1] ?? DYN);
  if (!type) throw new CompileError(`undefined field '${field}'`);
  if (mode === 'test') return BOOL;
  return mode === 'optional' || holder !== of ? generic('optional', type) : type;
}

/** Whether a value of the type `given` may stand for `wanted`, whose variables it binds. */
function unifies(wanted: Type, given: Type, bound: Map<string, Type>): boolean {
  if (wanted.name.length === 1) {
    const earlier = bound.get(wanted.name);
    if (!earlier || earlier.name === 'null' || given.name === 'dyn') bound.set(wanted.name, given);
    return !earlier || earlier.name === 'null' || given.name === 'null' || unifies(earlier, given, bound);
  }
  if (wanted.name === 'dyn') return true;
  if (given.name === 'dyn') return (wanted.parameters ?? []).every((parameter) => unifies(parameter, DYN, bound));
  return (
    wanted.name === given.name &&
    (wanted.parameters ?? []).every((each, index) => unifies(each, given.parameters?.[index] ?? DYN, bound))
  );
}

function substituted(type: Type, bound: ReadonlyMap<string, Type>): Type {
  if (type.name.length === 1) return bound.get(type.name) ?? DYN;
  return type.parameters ? generic(type.name, ...type.parameters.map((each) => substituted(each, bound))) : type;
}
