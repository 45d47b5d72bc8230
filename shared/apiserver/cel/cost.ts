// The server refuses a new rule whose cost in the worst case is too high. This follows its estimate closely, not exactly.
import { type Call, childrenOf, type Loop, type Syntax } from './syntax.ts';
import type { Type } from './types.ts';

interface Estimate {
  readonly cost: number;
  /** Of the value: its characters, items or entries. */
  readonly size: number;
}

const SCANS = /^(?:lowerAscii|upperAscii|trim|substring|url|quantity|isQuantity|ip|isIP|cidr|isCIDR|semver|isSemver)$/;
const WALKS = /^(?:isSorted|sum|min|max|indexOf|lastIndexOf|join)$/;
const SIZED = new Set(['string', 'bytes', 'list', 'map', 'dyn']);
/** What a round of each macro costs besides its body. The others build a list. */
const ROUNDS: Readonly<Record<string, number>> = { all: 3, exists: 4, exists_one: 2 };

const scan = (size: number): number => Math.ceil(size / 10);

/** `guess` gives the size of a value that the schema does not bound, from the sizes of those that it is made of. */
export function estimatedCost(
  root: Syntax,
  types: ReadonlyMap<Syntax, Type>,
  guess: (sizes: number[]) => number,
): number {
  function estimate(node: Syntax): Estimate {
    const parts = childrenOf(node).map(estimate);
    const [type, sizes] = [types.get(node), parts.map(({ size }) => size)];
    const cost = parts.reduce((sum, part) => sum + part.cost, 0);
    const guessed = SIZED.has(type?.name ?? '') ? guess(sizes) : 1;
    switch (node.kind) {
      case 'literal':
        return { cost: 0, size: typeof node.value === 'string' ? node.value.length : 1 };
      case 'name':
        return { cost: 1, size: type?.size ?? guessed };
      case 'select':
        return { cost: cost + Number(node.mode !== 'test'), size: type?.size ?? guessed };
      case 'list':
        return { cost: cost + 10, size: node.items.length };
      case 'map':
        return { cost: cost + 30, size: node.entries.length };
      case 'loop':
        return loop(node, parts, cost, guessed);
      case 'call':
        return call(node, parts, cost, node.name === '_[_]' ? (type?.size ?? guessed) : guessed);
    }
  }

  function loop({ macro }: Loop, [range = { cost: 0, size: 0 }]: Estimate[], cost: number, guessed: number): Estimate {
    if (macro.startsWith('opt')) return { cost: cost + 4, size: guessed };
    const round = cost - range.cost + (ROUNDS[macro] ?? 12);
    return { cost: range.cost + range.size * round + 1, size: macro in ROUNDS ? 1 : range.size };
  }

  function call({ name, args }: Call, parts: Estimate[], cost: number, size: number): Estimate {
    const [a = 0, b = 0, c = 0] = parts.map((part) => part.size);
    const [first, second] = args.map((each) => types.get(each)?.name);
    const adding = (own: number, result = size): Estimate => ({ cost: cost + own, size: result });
    if (name === '_&&_' || name === '_||_') return adding(0);
    if (name === '_?_:_') return adding(-Math.min(parts[1]?.cost ?? 0, parts[2]?.cost ?? 0), Math.max(b, c));
    if (/^_(?:[=!]=|[<>]=?)_$/.test(name)) return adding(scan(Math.min(a, b)));
    if (name === '_+_' && SIZED.has(first ?? '')) return adding(first === 'list' ? 1 : scan(a + b), a + b);
    if (name === '@in') return adding(second === 'list' ? b : 1);
    if (name === 'startsWith' || name === 'endsWith') return adding(scan(b));
    if (name === 'contains') return adding(scan(a) * scan(b));
    if (/^(?:matches|find|findAll)$/.test(name)) return adding(scan(a + 1) * Math.ceil(b / 4));
    if (name === 'split' || name === 'replace') return adding(scan(2 * a));
    if (name.startsWith('sets.')) return adding(1 + a * b);
    if (SCANS.test(name)) return adding(scan(a), Math.min(size, a));
    return adding(WALKS.test(name) ? (first === 'list' ? a : scan(a)) : 1);
  }

  return estimate(root).cost;
}
