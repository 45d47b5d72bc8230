// The libraries' parsers lack optional syntax and two-variable macros, which Kubernetes has.
import { type Call, CompileError, type Item, type Literal, type Syntax } from './syntax.ts';
import { syntaxError, type Token, tokensOf } from './tokens.ts';

/** From the loosest to the tightest. */
const BINARY = [['||'], ['&&'], ['==', '!=', '<', '<=', '>', '>=', 'in'], ['+', '-'], ['*', '/', '%']];
const RESERVED =
  /^(?:as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;
const QUALIFIED =
  /^(?:sets\.(?:contains|equivalent|intersects)|optional\.(?:of|none|ofNonZeroValue|unwrap)|strings\.quote|ip\.isCanonical|lists\.range|format\.(?:named|dns\w+|qualifiedName|labelValue|uri|uuid|byte|date|datetime))$/;
/** By name and number of arguments, how many of those are variables. Two that remain are a filter and a body. */
const MACROS = new Map([
  ...['all', 'exists', 'exists_one', 'map', 'filter', 'optMap', 'optFlatMap', 'sortBy'].map(
    (name) => [`${name}/2`, 1] as const,
  ),
  ['map/3', 1],
  ...['all', 'exists', 'exists_one', 'existsOne'].map((name) => [`${name}/3`, 2] as const),
  ...['transformList', 'transformMap', 'transformMapEntry'].flatMap((name) =>
    [3, 4].map((count) => [`${name}/${count}`, 2] as const),
  ),
]);
const DEEPEST = 250;

const call = (name: string, args: readonly Syntax[], isMethod = false): Call => ({
  kind: 'call',
  name,
  isMethod,
  args,
});

/** Throws a CompileError. */
export function parse(source: string): Syntax {
  return new Parser(source).whole();
}

class Parser {
  readonly #source: string;
  readonly #tokens: readonly Token[];
  #position = 0;
  #depth = 0;

  constructor(source: string) {
    this.#source = source;
    this.#tokens = tokensOf(source);
  }

  whole(): Syntax {
    const node = this.#expression();
    if (this.#next) throw this.#unexpected('<EOF>');
    return node;
  }

  get #next(): Token | undefined {
    return this.#tokens[this.#position];
  }

  #takes(text: string): boolean {
    const isNext = this.#next?.text === text;
    if (isNext) this.#position += 1;
    return isNext;
  }

  #expect(text: string): void {
    if (!this.#takes(text)) throw this.#unexpected(`'${text}'`);
  }

  #unexpected(wanted: string): CompileError {
    const { text = '<EOF>', offset = this.#source.length } = this.#next ?? {};
    return syntaxError(this.#source, offset, `mismatched input '${text}' expecting ${wanted}`);
  }

  #name(): string {
    const token = this.#next;
    if (!token?.isName) throw this.#unexpected('an operand');
    this.#position += 1;
    return token.text;
  }

  #expression(): Syntax {
    if (++this.#depth > DEEPEST) throw new CompileError(`expression recursion limit exceeded: ${DEEPEST}`);
    let node = this.#binary(0);
    if (this.#takes('?')) {
      const ifTrue = this.#binary(0);
      this.#expect(':');
      node = call('_?_:_', [node, ifTrue, this.#expression()]);
    }
    this.#depth -= 1;
    return node;
  }

  #binary(level: number): Syntax {
    const signs = BINARY[level];
    if (!signs) return this.#unary();
    let node = this.#binary(level + 1);
    for (let sign = this.#next?.text; sign && signs.includes(sign); sign = this.#next?.text) {
      this.#position += 1;
      node = call(sign === 'in' ? '@in' : `_${sign}_`, [node, this.#binary(level + 1)]);
    }
    return node;
  }

  #unary(): Syntax {
    const isNegativeNumber =
      this.#next?.text === '-' && /^(?:int|double)$/.test(this.#tokens[this.#position + 1]?.literal?.type ?? '');
    const sign = this.#next?.text;
    if ((sign !== '!' && sign !== '-') || isNegativeNumber) return this.#member();
    let count = 0;
    while (this.#takes(sign)) count += 1;
    return count % 2 === 0 ? this.#member() : call(`${sign}_`, [this.#member()]);
  }

  #member(): Syntax {
    for (let node = this.#primary(); ; ) {
      if (this.#takes('[')) {
        node = call(this.#takes('?') ? '_[?_]' : '_[_]', [node, this.#expression()]);
        this.#expect(']');
      } else if (this.#takes('.')) {
        const mode = this.#takes('?') ? 'optional' : 'plain';
        const field = this.#name();
        node =
          mode === 'plain' && this.#takes('(')
            ? method(node, field, this.#arguments())
            : { kind: 'select', mode, of: node, field };
      } else return node;
    }
  }

  #primary(): Syntax {
    if (this.#takes('(')) {
      const inner = this.#expression();
      this.#expect(')');
      return inner;
    }
    if (this.#takes('[')) return { kind: 'list', items: this.#sequence(']', () => this.#item()) };
    if (this.#takes('{')) return { kind: 'map', entries: this.#sequence('}', () => this.#entry()) };
    const isNegative = this.#takes('-');
    const literal = this.#next?.literal;
    if (literal) {
      this.#position += 1;
      return signed(literal, isNegative);
    }
    this.#takes('.');
    const name = this.#name();
    if (RESERVED.test(name)) throw new CompileError(`reserved identifier: ${name}`);
    if (!this.#takes('(')) return { kind: 'name', name };
    const args = this.#arguments();
    if (name !== 'has' || args.length !== 1) return call(name, args);
    if (args[0]?.kind !== 'select' || args[0].mode !== 'plain')
      throw new CompileError('invalid argument to has() macro');
    return { ...args[0], mode: 'test' };
  }

  #item(): Item {
    return { isOptional: this.#takes('?'), value: this.#expression() };
  }

  #entry(): Item & { key: Syntax } {
    const { isOptional, value: key } = this.#item();
    this.#expect(':');
    return { key, isOptional, value: this.#expression() };
  }

  #arguments(): Syntax[] {
    return this.#sequence(')', () => this.#expression());
  }

  #sequence<T>(closing: string, read: () => T): T[] {
    const items: T[] = [];
    if (this.#takes(closing)) return items;
    do {
      // Only a literal may end in a comma.
      if (closing === ')' || this.#next?.text !== closing) items.push(read());
    } while (this.#takes(','));
    this.#expect(closing);
    return items;
  }
}

function signed(literal: Literal, isNegative: boolean): Literal {
  const { type, value: written } = literal;
  if (typeof written === 'number') return { ...literal, value: isNegative ? -written : written };
  if (typeof written !== 'bigint') return literal;
  const value = isNegative ? -written : written;
  if (value !== (type === 'int' ? BigInt.asIntN(64, value) : BigInt.asUintN(64, value)))
    throw new CompileError(`invalid ${type} literal`);
  return { ...literal, value };
}

function method(target: Syntax, name: string, args: readonly Syntax[]): Syntax {
  if (target.kind === 'name' && QUALIFIED.test(`${target.name}.${name}`)) return call(`${target.name}.${name}`, args);
  const count = MACROS.get(`${name}/${args.length}`);
  const body = args.at(-1);
  if (!count || !body) return call(name, [target, ...args], true);
  const variables = args.slice(0, count).map((each) => {
    if (each.kind !== 'name') throw new CompileError('argument must be a simple name');
    return each.name;
  });
  const filter = args.length - count > 1 ? args[count] : undefined;
  return { kind: 'loop', macro: name === 'existsOne' ? 'exists_one' : name, range: target, variables, filter, body };
}
