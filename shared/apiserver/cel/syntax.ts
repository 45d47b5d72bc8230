/** A parsed expression. Operators are calls, under the names that CEL gives them, such as `_+_`. */
export type Syntax = Literal | Name | Select | Call | List | MapOf | Loop;

export interface Literal {
  readonly kind: 'literal';
  readonly type: 'int' | 'uint' | 'double' | 'string' | 'bytes' | 'bool' | 'null';
  readonly value: bigint | number | string | Uint8Array | boolean | null;
}

export interface Name {
  readonly kind: 'name';
  readonly name: string;
}

/** `a.b`, `a.?b`, or `has(a.b)`. */
export interface Select {
  readonly kind: 'select';
  readonly mode: 'plain' | 'optional' | 'test';
  readonly of: Syntax;
  readonly field: string;
}

/** A method's target is its first argument. */
export interface Call {
  readonly kind: 'call';
  readonly name: string;
  readonly isMethod: boolean;
  readonly args: readonly Syntax[];
}

/** An optional item or entry is left out if it has no value. */
export interface Item {
  readonly value: Syntax;
  readonly isOptional: boolean;
}

export interface List {
  readonly kind: 'list';
  readonly items: readonly Item[];
}

export interface MapOf {
  readonly kind: 'map';
  readonly entries: readonly (Item & { readonly key: Syntax })[];
}

/** A macro that binds variables, such as `range.all(x, body)`. */
export interface Loop {
  readonly kind: 'loop';
  readonly macro: string;
  readonly range: Syntax;
  readonly variables: readonly string[];
  readonly filter?: Syntax;
  readonly body: Syntax;
}

/** The server would refuse the expression. */
export class CompileError extends Error {}

export function childrenOf(node: Syntax): readonly Syntax[] {
  if (node.kind === 'select') return [node.of];
  if (node.kind === 'call') return node.args;
  if (node.kind === 'list') return node.items.map(({ value }) => value);
  if (node.kind === 'map') return node.entries.flatMap(({ key, value }) => [key, value]);
  return node.kind === 'loop' ? [node.range, ...(node.filter ? [node.filter] : []), node.body] : [];
}

/** The names that it reads and does not bind itself. */
export function freeNames(node: Syntax): Set<string> {
  const names = new Set<string>();
  const visit = (each: Syntax, bound: readonly string[]): void => {
    if (each.kind === 'name' && !bound.includes(each.name)) names.add(each.name);
    for (const child of childrenOf(each))
      visit(child, each.kind === 'loop' && child !== each.range ? [...bound, ...each.variables] : bound);
  };
  visit(node, []);
  return names;
}
