import { ManifestError } from '../../release/manifest/read-manifests.ts';
import { getIn, isObject, type Json, type JsonObject, own, stringsIn } from '../../value/json.ts';
import { goText, type Parameters } from './parameters.ts';

/**
 * Runs each Go template on each row, and gives the texts row by row. With `isStrict`, a missing key is an error.
 * Throws ManifestError.
 */
export type GoEngine = (
  texts: readonly string[],
  rows: readonly Parameters[],
  isStrict: boolean,
) => Promise<string[][]>;

const FIELD_ACTION = /\{\{\s*((?:\.[A-Za-z_]\w*)+)\s*\}\}/g;

/** Fills in an ApplicationSet's templates, each string by itself. */
export class Templates {
  readonly isGo: boolean;
  readonly #isStrict: boolean;
  readonly #engine: GoEngine;

  constructor(spec: JsonObject, engine: GoEngine) {
    this.isGo = spec.goTemplate === true;
    this.#isStrict = stringsIn(spec, 'goTemplateOptions').at(-1) === 'missingkey=error';
    this.#engine = engine;
  }

  /** One copy of `template` for each row. Keys are templates too, and a null is dropped. */
  async fill<T extends Json>(template: T, rows: readonly Parameters[], isStrict = this.#isStrict): Promise<T[]> {
    const texts = new Set<string>();
    withTexts(template, (text) => {
      if (text.includes('{{')) texts.add(text);
      return text;
    });
    const filled = rows.map((row) => new Map([...texts].map((text) => [text, this.#quickly(text, row, isStrict)])));
    const hard = [...texts].filter((text) => filled.some((results) => results.get(text) === undefined));
    const answers = hard.length > 0 ? await this.#engine(hard, rows, isStrict) : [];
    return filled.map((results, row) => {
      for (const [index, text] of hard.entries()) results.set(text, answers[row]?.[index]);
      return withTexts(template, (text) => results.get(text) ?? text) as T;
    });
  }

  /** Most Go templates only name fields, and need no engine. */
  #quickly(text: string, row: Parameters, isStrict: boolean): string | undefined {
    if (!this.isGo) return plainly(text, row);
    if (text.replace(FIELD_ACTION, '.').includes('{{')) return undefined;
    let isKnown = true;
    const result = text.replace(FIELD_ACTION, (_, chain: string) => {
      const keys = chain.split('.').slice(1);
      const value = getIn(row, ...keys);
      if (value === undefined && isStrict)
        throw new ManifestError(`a template names ${chain}, which no generator gives`);
      if (value == null) isKnown = false;
      return goText(value ?? null);
    });
    return isKnown ? result : undefined;
  }
}

/** A name that the row lacks stays as it is written. */
function plainly(text: string, row: Parameters): string {
  const parts = text.split('}}').map((part, index, { length }) => {
    const start = index < length - 1 ? part.indexOf('{{') : -1;
    const value = start < 0 ? undefined : own(row, part.slice(start + 2).trim());
    return typeof value === 'string' ? part.slice(0, start) + value : part + (index < length - 1 ? '}}' : '');
  });
  return parts.join('');
}

function withTexts(value: Json, map: (text: string) => string): Json {
  if (typeof value === 'string') return map(value);
  if (Array.isArray(value)) return value.map((item) => withTexts(item, map));
  if (!isObject(value)) return value;
  const members = Object.entries(value).filter(([, member]) => member !== null);
  return Object.fromEntries(members.map(([key, member]) => [map(key), withTexts(member, map)]));
}
