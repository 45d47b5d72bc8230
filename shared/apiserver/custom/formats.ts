import { CannotTell } from '../meta/status.ts';
import { canonicalTime } from '../schema/time.ts';
import { cidrFamily, ipFamily } from '../../value/address.ts';

/** Undefined means that only the server's own parser could tell. */
type Test = (text: string) => boolean | undefined;

const matching =
  (expression: RegExp): Test =>
  (text) =>
    expression.test(text);

function uuid(version: string, variant: string): Test {
  const hex = '[\\da-f]';
  return matching(new RegExp(`^${hex}{8}-?${hex}{4}-?${version}${hex}{3}-?${variant}${hex}{3}-?${hex}{12}$`, 'i'));
}

const isDate = (text: string): boolean =>
  /^\d{4}-\d\d-\d\d$/.test(text) && canonicalTime(`${text}T12:00:00Z`, 'seconds') !== undefined;

function isDateTime(text: string): boolean {
  const [date = '', time = ''] = text.toLowerCase().split('t', 2);
  return isDate(date) && /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)$/.test(time);
}

/** Besides Go's `1h30m`, the server takes any text with a number and a unit somewhere in it, such as `in 3 days`. */
const isDuration = matching(
  /^[+-]?0$|\d\.?(ns|[uµμ]s|ms|[smh])$|\d\s*((ns|[uµ]s|ms|[smhdw]|hr|wk)(?![a-zµ])|nano|micro|milli|sec|min|hour|day|week)/i,
);

/** Spaces, escapes and bracketed hosts have rules of their own in Go. */
function isRequestUri(text: string): boolean | undefined {
  if (text !== '*' && !/^([a-z][a-z\d+.-]*:|\/)/i.test(text)) return false;
  const [, host = ''] = /^[^/]+\/\/(?:[\w.:~-]*@)?([^/?]*)/.exec(text) ?? [];
  const plain = /^[\w.~-]*(:\d*)?$/.test(host) && !/[^ -~]|%(?![\da-f]{2})/i.test(text);
  return plain || undefined;
}

/** A name that may go with an address, and quoting, have rules of their own in Go. */
function isEmail(text: string): boolean | undefined {
  const parts = text.split('@');
  if (parts.length === 1) return false;
  const isAtom = (atom: string): boolean => /^[\w!#$%&'*+/=?^`{|}~-]+$/.test(atom);
  return (parts.length === 2 && parts.every((part) => part.split('.').every(isAtom))) || undefined;
}

/** The server's rule for hyphens and digits in the last label is odd, and has changed between releases. */
function isHostname(text: string): boolean | undefined {
  const labels = text.split('.');
  const isLabel = (label: string): boolean => /^(?!-)[\p{L}\p{S}\d-]{1,63}$/u.test(label);
  if (text.length > 255 || !labels.every(isLabel)) return false;
  const plain = labels.length === 1 ? /^[a-z\d]+$/i : /^([a-z\d-]*[a-z\d]\.)+[a-z]{2,}$/i;
  return plain.test(text) || undefined;
}

const withoutLeadingZeros = (address: string): string => address.replace(/\b0{1,9}(?=\d)/g, '');

const unchecked: Test = () => undefined;

/** By name without hyphens, as the server looks them up. It ignores any other format. */
const FORMATS = new Map<string, Test>(
  Object.entries({
    bsonobjectid: matching(/^[\da-f]{24}$/i),
    byte: (text: string) => text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text),
    cidr: (text: string) => cidrFamily(withoutLeadingZeros(text)) !== undefined,
    creditcard: unchecked,
    date: isDate,
    datetime: isDateTime,
    duration: isDuration,
    email: isEmail,
    hexcolor: matching(/^#?([\da-f]{3}){1,2}$/i),
    hostname: isHostname,
    ipv4: (text: string) => ipFamily(withoutLeadingZeros(text)) !== undefined && text.includes('.'),
    ipv6: (text: string) => ipFamily(text) === 'IPv6',
    isbn: unchecked,
    isbn10: unchecked,
    isbn13: unchecked,
    mac: matching(
      /^([\da-f]{2}([:-])([\da-f]{2}\2){4}(([\da-f]{2}\2){2}|([\da-f]{2}\2){14})?[\da-f]{2}|([\da-f]{4}\.)(([\da-f]{4}\.){1,2}|([\da-f]{4}\.){8})[\da-f]{4})$/i,
    ),
    rgbcolor: unchecked,
    ssn: matching(/^\d{3}[- ]\d\d[- ]\d{4}$/),
    uri: isRequestUri,
    uuid: uuid('[\\da-f]', '[\\da-f]'),
    uuid3: uuid('3', '[\\da-f]'),
    uuid4: uuid('4', '[89ab]'),
    uuid5: uuid('5', '[89ab]'),
  }),
);

export function fitsFormat(format: string, text: string, path: string): boolean {
  const test = FORMATS.get(format.replaceAll('-', ''));
  const fits = test ? test(text) : true;
  if (fits === undefined) throw new CannotTell(`only the API server can tell whether ${path} has the format ${format}`);
  return fits;
}
