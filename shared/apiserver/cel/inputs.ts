// From JSON to CEL's values, with the types that a CRD's schema gives them.
import { celList, celMap, type CelValue } from '@bufbuild/cel';
import { keptIn } from '../../value/grouping.ts';
import { isObject, type Json } from '../../value/json.ts';
import { decodeBase64 } from '../../value/text/base64.ts';
import { itemsOf, LIST_TYPE, memberOf, type Structural } from '../custom/structural.ts';
import { escaped } from './field-names.ts';
import { HIDDEN } from './hidden.ts';
import { evaluate, programOf } from './program.ts';
import { UNKNOWN, UNORDERED } from './values.ts';

const HIDDEN_VALUE = UNKNOWN.of('it reads a value that only the server knows');

/** Converts each map and list once. A value must always come with the same schema. */
export class Inputs {
  readonly #converted = new WeakMap<object, CelValue>();

  of(value: Json, node?: Structural): CelValue {
    if (value === HIDDEN) return HIDDEN_VALUE;
    if (typeof value === 'string') return node?.type === 'string' && node.format ? formatted(value, node) : value;
    if (typeof value === 'number' || typeof value === 'bigint') {
      const isWhole = typeof value === 'bigint' || Number.isSafeInteger(value);
      return isWhole && node?.type !== 'number' ? BigInt(value) : Number(value);
    }
    if (typeof value !== 'object' || value === null) return value;
    return keptIn(this.#converted, value, () => this.#container(value, node));
  }

  #container(value: Json[] | Record<string, Json>, node: Structural | undefined): CelValue {
    if (Array.isArray(value)) {
      const list = celList(value.map((item) => this.of(item, node && itemsOf(node))));
      const type = node?.[LIST_TYPE];
      if (type === 'set' || type === 'map') UNORDERED.set(list, type);
      return list;
    }
    const isRecord = isObject(node?.properties);
    const members = new Map<string, CelValue>();
    for (const [key, member] of Object.entries(value)) {
      if (isRecord && member === null) continue;
      const converted = this.of(member, node && memberOf(node, key));
      for (const name of isRecord ? escaped(key) : [key]) members.set(name, converted);
    }
    return celMap(members);
  }
}

function formatted(text: string, { format }: Structural): CelValue {
  if (format === 'byte') return decodeBase64(text) ?? unreadable(format);
  if (format !== 'duration' && format !== 'date' && format !== 'date-time') return text;
  const conversion = programOf(format === 'duration' ? 'duration(text)' : 'timestamp(text)');
  const outcome = evaluate(conversion, { text: format === 'date' ? `${text}T00:00:00Z` : text });
  // The formats take spellings that CEL's own functions do not, such as "2 weeks".
  return 'value' in outcome ? outcome.value : unreadable(format);
}

function unreadable(format: string): CelValue {
  return UNKNOWN.of(`it reads a value of the format ${format} in an unusual spelling`);
}
