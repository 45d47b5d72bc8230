// The functions that the server declares, by the minor version that brought them.
import { generic, type Type } from './types.ts';

export interface Signature {
  readonly isMethod: boolean;
  readonly parameters: readonly Type[];
  readonly result: Type;
  readonly since: number;
}

/** `NAMES: ARGUMENTS -> RESULT`. A dot marks a method, whose target is its first argument. `|` gives choices. */
const NUMBER = 'int|uint|double';
const ORDERED = ['bool', 'string', 'bytes', 'timestamp', 'duration'];
const DECLARED: Readonly<Record<number, readonly string[]>> = {
  0: [
    '!_: bool -> bool',
    '_&&_ _||_: bool bool -> bool',
    '_?_:_: bool A A -> A',
    '_==_ _!=_: A A -> bool',
    ...[NUMBER, ...ORDERED].map((type) => `_<_ _<=_ _>_ _>=_: ${type} ${type} -> bool`),
    ...['int', 'uint', 'double'].map((type) => `_+_ _-_ _*_ _/_: ${type} ${type} -> ${type}`),
    ...['int', 'uint'].map((type) => `_%_: ${type} ${type} -> ${type}`),
    ...['int', 'double'].map((type) => `-_: ${type} -> ${type}`),
    ...['string', 'bytes', 'list<A>'].map((type) => `_+_: ${type} ${type} -> ${type}`),
    '_+_ _-_: duration duration -> duration',
    '_+_ _-_: timestamp duration -> timestamp',
    '_+_: duration timestamp -> timestamp',
    '_-_: timestamp timestamp -> duration',
    '@in: A list<A>|map<A,B> -> bool',
    '_[_]: list<A> int -> A',
    '_[_]: map<A,B> A -> B',
    'size .size: string|bytes|list<A>|map<A,B> -> int',
    `int: ${NUMBER}|string|timestamp|duration -> int`,
    `uint: ${NUMBER}|string -> uint`,
    `double: ${NUMBER}|string -> double`,
    `string: ${NUMBER}|${ORDERED.join('|')}|ip|cidr -> string`,
    'bool: bool|string -> bool',
    'bytes: bytes|string -> bytes',
    'duration: duration|string|int -> duration',
    'timestamp: timestamp|string|int -> timestamp',
    'type: A -> type',
    'dyn: A -> dyn',
    '.contains .startsWith .endsWith .matches matches: string string -> bool',
    '.getHours .getMinutes .getSeconds .getMilliseconds: timestamp|duration -> int',
    '.getFullYear .getMonth .getDate .getDayOfMonth .getDayOfWeek .getDayOfYear: timestamp -> int',
    '.getFullYear .getMonth .getDate .getDayOfMonth .getDayOfWeek .getDayOfYear: timestamp string -> int',
    '.getHours .getMinutes .getSeconds .getMilliseconds: timestamp string -> int',

    '.charAt .substring: string int -> string',
    '.substring: string int int -> string',
    '.indexOf .lastIndexOf: string string -> int',
    '.indexOf .lastIndexOf: string string int -> int',
    '.lowerAscii .upperAscii .trim strings.quote: string -> string',
    '.replace: string string string -> string',
    '.replace: string string string int -> string',
    '.split .findAll: string string -> list<string>',
    '.split .findAll: string string int -> list<string>',
    '.join: list<string> -> string',
    '.join: list<string> string -> string',
    '.format: string list<A> -> string',
    '.find: string string -> string',
    '.isSorted: list<A> -> bool',
    '.sum .min .max: list<A> -> A',
    '.indexOf .lastIndexOf: list<A> A -> int',
    'sets.contains sets.equivalent sets.intersects: list<A> list<A> -> bool',

    '_[?_]: list<A>|optional<list<A>> int -> optional<A>',
    '_[?_]: map<A,B>|optional<map<A,B>> A -> optional<B>',
    '_[_]: optional<list<A>> int -> optional<A>',
    '_[_]: optional<map<A,B>> A -> optional<B>',
    'optional.of optional.ofNonZeroValue: A -> optional<A>',
    'optional.none: -> optional<A>',
    'optional.unwrap .unwrapOpt: list<optional<A>> -> list<A>',
    '.hasValue: optional<A> -> bool',
    '.value: optional<A> -> A',
    '.or: optional<A> optional<A> -> optional<A>',
    '.orValue: optional<A> A -> A',
    '.first .last: list<A> -> optional<A>',

    'url: string -> url',
    'isURL isQuantity: string -> bool',
    '.getScheme .getHost .getHostname .getPort .getEscapedPath: url -> string',
    '.getQuery: url -> map<string,list<string>>',
    'quantity: string -> quantity',
    'sign .sign .asInteger: quantity -> int',
    '.isInteger: quantity -> bool',
    '.asApproximateFloat: quantity -> double',
    '.add .sub: quantity quantity|int -> quantity',
    '.compareTo: quantity quantity -> int',
    '.isLessThan .isGreaterThan: quantity quantity -> bool',

    '.path .group .resource .subresource .namespace .name .check .fieldSelector .labelSelector: authorizer string -> authorizer',
    '.serviceAccount: authorizer string string -> authorizer',
    '.allowed .errored: authorizer -> bool',
    '.reason .error: authorizer -> string',
  ],
  30: [
    'ip: string -> ip',
    'cidr: string -> cidr',
    'isIP isCIDR ip.isCanonical: string -> bool',
    '.family: ip -> int',
    '.isUnspecified .isLoopback .isLinkLocalMulticast .isLinkLocalUnicast .isGlobalUnicast: ip -> bool',
    '.containsIP: cidr ip|string -> bool',
    '.containsCIDR: cidr cidr|string -> bool',
    '.ip: cidr -> ip',
    '.masked: cidr -> cidr',
    '.prefixLength: cidr -> int',
  ],
  31: [
    'format.named: string -> optional<format>',
    'format.dns1123Label format.dns1123Subdomain format.dns1035Label format.qualifiedName format.labelValue: -> format',
    'format.dns1123LabelPrefix format.dns1123SubdomainPrefix format.dns1035LabelPrefix: -> format',
    'format.uri format.uuid format.byte format.date format.datetime: -> format',
    '.validate: format string -> optional<list<string>>',
  ],
  33: [
    'semver: string -> semver',
    'semver: string bool -> semver',
    'isSemver: string -> bool',
    'isSemver: string bool -> bool',
    '.major .minor .patch: semver -> int',
    '.compareTo: semver semver -> int',
    '.isLessThan .isGreaterThan: semver semver -> bool',
  ],
  34: [
    '.distinct .reverse .sort: list<A> -> list<A>',
    '.slice: list<A> int int -> list<A>',
    '.flatten: list<A> -> list<dyn>',
    '.flatten: list<A> int -> list<dyn>',
    'lists.range: int -> list<int>',
  ],
};

/** Only the last parameter of a type has parameters itself. */
function typeNamed(text: string): Type {
  const [, name = '', inner] = /^(\w+)(?:<(.*)>)?$/.exec(text) ?? [];
  if (inner === undefined) return { name };
  const [, key, rest = ''] = /^(?:(\w+),)?(.*)$/.exec(inner) ?? [];
  return generic(name, ...(key ? [key, rest] : [rest]).map(typeNamed));
}

let signatures: Map<string, Signature[]> | undefined;

export function signaturesOf(name: string): readonly Signature[] {
  signatures ??= readSignatures();
  return signatures.get(name) ?? [];
}

function readSignatures(): Map<string, Signature[]> {
  const byName = new Map<string, Signature[]>();
  for (const [since, lines] of Object.entries(DECLARED)) {
    for (const line of lines) {
      const [, names = '', args = '', result = ''] = /^(.*): (.*)-> (.*)$/.exec(line) ?? [];
      const choices = args
        .split(' ')
        .filter(Boolean)
        .map((each) => each.split('|').map(typeNamed));
      const lists = choices.reduce<Type[][]>(
        (heads, types) => heads.flatMap((head) => types.map((type) => [...head, type])),
        [[]],
      );
      for (const written of names.split(' ')) {
        const [name, isMethod] = [written.replace(/^\./, ''), written.startsWith('.')];
        const added = lists.map((parameters) => ({
          isMethod,
          parameters,
          result: typeNamed(result),
          since: Number(since),
        }));
        byName.set(name, [...(byName.get(name) ?? []), ...added]);
      }
    }
  }
  return byName;
}
