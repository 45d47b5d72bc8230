// Regular expressions and named formats, and the library's string functions where they need a guard.
import { type CelValue, isCelList } from '@bufbuild/cel';
import { fitsFormat } from '../custom/formats.ts';
import { dns1035Label, dnsLabel, dnsSubdomain, type Format, labelValue, qualifiedName } from '../validation/formats.ts';
import { fail, Meter, undecided } from './meter.ts';
import { type Overload, on, onText } from './overload.ts';
import { regexFor } from './regex.ts';
import { parseUrl } from './url.ts';
import { isMap, itemsIn, known, listOf, NONE, OPTIONAL, Opaque } from './values.ts';

const prefixOf =
  (format: Format): Format =>
  (text) =>
    format(text.length > 1 ? text.replace(/.-$/, 'a') : text);
const openApi =
  (format: string, fault: string): Format =>
  (text) =>
    fitsFormat(format, text, '') ? undefined : fault;

export const NAMED_FORMATS = new Map<string, Format>([
  ['dns1123Label', dnsLabel],
  ['dns1123Subdomain', dnsSubdomain],
  ['dns1035Label', dns1035Label],
  ['dns1123LabelPrefix', prefixOf(dnsLabel)],
  ['dns1123SubdomainPrefix', prefixOf(dnsSubdomain)],
  ['dns1035LabelPrefix', prefixOf(dns1035Label)],
  ['qualifiedName', qualifiedName],
  ['labelValue', labelValue],
  ['uri', (text) => (parseUrl(text) ? undefined : 'invalid URI for request')],
  ['uuid', openApi('uuid', 'does not match the UUID format')],
  ['byte', openApi('byte', 'invalid base64')],
  ['date', openApi('date', 'invalid date')],
  ['datetime', openApi('date-time', 'invalid datetime')],
]);
const FORMAT = new Opaque<Format>('format');
const REAL = /^[+-]?(?:\d+\.?\d*(?:e[+-]?\d+)?|\.\d+(?:e[+-]?\d+)?)$/i;

function matchesIn(text: string, pattern: CelValue | undefined, most: number): string[] {
  if (typeof pattern !== 'string') return fail('no such overload');
  const matcher = regexFor(pattern, text).matcher(text);
  const found: string[] = [];
  let end = -1;
  while (found.length !== most && matcher.find()) {
    Meter.active.allocate(64);
    // Go passes over an empty match that touches the one before it.
    if (matcher.end() > end) found.push(matcher.group() ?? '');
    end = matcher.end();
  }
  return found;
}

/** Makes room for a value's text before the library writes it. A list can hold one long string many times. */
function reserve(value: CelValue): undefined {
  Meter.active.allocate(typeof value === 'string' || value instanceof Uint8Array ? value.length + 8 : 32);
  const members = isCelList(value) ? itemsIn(value) : isMap(value) ? [...value].flat() : [];
  for (const member of members) reserve(known(member));
  return undefined;
}

/** The library counts UTF-16 units where the server counts characters. */
const byPosition = onText((text) =>
  /[\u{10000}-\u{10FFFF}]/u.test(text) ? undecided('it counts positions in a text with rare characters') : undefined,
);
const wholeNumber = onText((text) =>
  /^[+-]?\d{1,40}$/.test(text) ? undefined : fail("type conversion error from 'string' to 'int'"),
);

export const textFunctions: Record<string, Overload> = {
  matches: onText((text, pattern) => (typeof pattern === 'string' ? regexFor(pattern, text).test(text) : undefined)),
  find: onText((text, pattern) => matchesIn(text, pattern, 1)[0] ?? ''),
  findAll: onText((text, pattern, most = -1n) => listOf(matchesIn(text, pattern, Number(most)))),

  ...Object.fromEntries([...NAMED_FORMATS].map(([name, format]) => [`format.${name}`, () => FORMAT.of(format)])),
  'format.named': onText((name) => {
    const format = NAMED_FORMATS.get(name);
    return format ? OPTIONAL.of(FORMAT.of(format)) : NONE;
  }),
  validate: on(FORMAT, (format, text) => {
    const fault = typeof text === 'string' ? format(text) : fail('no such overload');
    return fault === undefined ? NONE : OPTIONAL.of(listOf([fault]));
  }),

  charAt: byPosition,
  indexOf: byPosition,
  lastIndexOf: byPosition,
  substring: byPosition,
  int: wholeNumber,
  uint: wholeNumber,
  double: onText((text) => {
    if (text.length < 400 && REAL.test(text)) return undefined;
    return /^[+-]?(?:inf|nan|0x|\d{300})/i.test(text)
      ? undecided('it reads an unusual number')
      : fail("type conversion error from 'string' to 'double'");
  }),
  format: onText((_, values = null) => reserve(values)),
  join: (items, separator = '') => {
    if (isCelList(items) && typeof separator === 'string') Meter.active.allocate(items.size * separator.length);
    return reserve(items);
  },
  split: onText((text, separator) => {
    if (typeof separator === 'string') Meter.active.allocate(16 * occurrences(text, separator));
    return undefined;
  }),
  replace: onText((text, old, replacement) => {
    if (typeof old !== 'string' || typeof replacement !== 'string') return undefined;
    const count = occurrences(text, old);
    Meter.active.allocate(count * (replacement.length + 32));
    Meter.active.work(Math.floor((count * text.length) / 200));
    return undefined;
  }),
};

function occurrences(text: string, part: string): number {
  if (part === '') return text.length + 1;
  let count = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) count += 1;
  return count;
}
