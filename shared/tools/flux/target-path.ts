import { isObject, type Json, type JsonObject, own, setOwn } from '../../value/json.ts';
import { exactInteger } from '../../value/json-text.ts';

/** A `targetPath`, or a value for one, that Helm's `--set` would refuse. */
export class AssignmentError extends Error {}

type Key = string | number;

const LARGEST_INDEX = 65_536;
const STEP = /((?:\\[^]|[^\\.[=,])*)((?:\[\d+\])*)([.=])/y;
const VALUE = /\{((?:\\[^]|[^\\}])*)\},?|(?!\{)((?:\\[^]?|[^\\,])*),?/y;

/** Sets a text at a path as `helm --set` does, changing `values`. Quotes around the text keep it from becoming a number. */
export function setAtPath(values: JsonObject, path: string, text: string, isLiteral: boolean): void {
  const isQuoted = !isLiteral && /^(['"])(?:[^]*\1)?$/.test(text);
  const bare = isQuoted ? text.replace(/^['"]+|['"]+$/g, '') : text;
  const assignments = `${path}=${isLiteral ? text.replace(/[\\,[\]{}]/g, '\\$&') : bare}`;
  const read = (written: string): Json => (isLiteral || isQuoted ? unescaped(written) : typed(unescaped(written)));
  let at = 0;
  const take = (pattern: RegExp): RegExpExecArray => {
    pattern.lastIndex = at;
    const found = pattern.exec(assignments);
    if (!found)
      throw new AssignmentError('it is not of the form that --set takes; a comma in the value needs a backslash');
    at = pattern.lastIndex;
    return found;
  };
  while (at < assignments.length) {
    const keys: Key[] = [];
    for (let end = '.'; end === '.'; ) {
      const [, name = '', indexes = '', next = ''] = take(STEP);
      keys.push(unescaped(name), ...(indexes.match(/\d+/g) ?? []).map(Number));
      end = next;
    }
    const [, list, single = ''] = take(VALUE);
    const items = list === undefined ? undefined : [...`${list},`.matchAll(/((?:\\[^]|[^\\,])*),/g)];
    assigned(values, keys, items?.map(([, item = '']) => read(item)) ?? read(single));
  }
}

function assigned(held: Json | undefined, [key, ...rest]: readonly Key[], value: Json): Json {
  if (key === undefined) return value;
  // A list that grows is a new one, so the inline values, which may share the old one, do not grow with it.
  const kept = Array.isArray(held) && Number(key) >= held.length ? [...held] : held;
  const container = kept === undefined ? (typeof key === 'string' ? {} : []) : kept;
  if (typeof key === 'string' && isObject(container))
    setOwn(container, key, assigned(own(container, key), rest, value));
  else if (typeof key === 'number' && Array.isArray(container) && key <= LARGEST_INDEX) {
    while (container.length < key) container.push(null);
    // A list's item gives way to a map.
    const item = typeof rest[0] === 'string' && !isObject(container[key]) ? undefined : (container[key] ?? undefined);
    container[key] = assigned(item, rest, value);
  } else throw new AssignmentError('it leads through a value of another type');
  return container;
}

function unescaped(text: string): string {
  return text.replace(/\\([^]?)/g, '$1');
}

function typed(text: string): Json {
  if (/^(?:true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  if (/^null$/i.test(text)) return null;
  if (!/^(?:0|[1-9]\d{0,18}|[-+]\d{1,19})$/.test(text)) return text;
  const integer = BigInt(text);
  return BigInt.asIntN(64, integer) === integer ? exactInteger(integer) : text;
}
