import { fieldStep, keyStep, parseStep, type Path, type Step, valueStep } from '../../apiserver/fields/path.ts';
import { isObject, type Json, type JsonObject } from '../../value/json.ts';
import { textToBase64 } from '../../value/text/base64.ts';
import { MASK } from './mask.ts';

/** A shorter text is hidden only where it stands as a word of its own. */
const SHORTEST_TELLING = 4;
/** Such a text may as well be a word of the message, so there it is hidden only within quotes or brackets. */
const ORDINARY = /^(?:[^]{0,3}|[A-Za-z][a-z]{3,6})$/;
const PROSE_KEYS: ReadonlySet<string> = new Set(['message', 'fix', 'reason']);

/** What a report must not show of one object. */
export interface Secrecy {
  /** Values of Secrets, which may be a part of any of its texts. */
  readonly known?: readonly string[];
  /** Whole keys and values that may be, or hold, a Secret's value. */
  readonly suspect?: readonly string[];
}

/** Hides the values of Secrets where a variable, a chart or a slip has put them. */
export class SecretTexts {
  readonly #known: readonly string[];
  readonly #suspect: ReadonlySet<string>;
  #spellings: readonly string[] | undefined;

  constructor({ known = [], suspect = [] }: Secrecy) {
    const written = known.flatMap((text) => [text, text.trim()]).filter(Boolean);
    this.#known = [...new Set([...written, ...written.map(textToBase64)])];
    this.#suspect = new Set(suspect.filter(Boolean));
  }

  /** Where one of a finding's values is a known one, all are hidden: the others are what that field held, or will hold. */
  inFinding(finding: Readonly<Record<string, unknown>>, valueKeys: ReadonlySet<string>): Record<string, unknown> {
    const entries = Object.entries(finding);
    const isHidden = entries.some(([key, value]) => valueKeys.has(key) && this.#holdsKnown(value as Json));
    return Object.fromEntries(
      entries.map(([key, value]) => {
        if (valueKeys.has(key)) return [key, isHidden ? MASK : this.inValue(value as Json)];
        return [key, PROSE_KEYS.has(key) && typeof value === 'string' ? this.inProse(value) : value];
      }),
    );
  }

  inPath(path: Path): Path {
    return path.map((step): Step => {
      const parsed = parseStep(step);
      if (parsed.type === 'field') return fieldStep(this.#inKey(parsed.name));
      if (parsed.type === 'value') return valueStep(this.inValue(parsed.value));
      if (parsed.type === 'index') return step;
      return keyStep(Object.fromEntries(Object.entries(parsed.key).map(([name, key]) => [name, this.inValue(key)])));
    });
  }

  /** A message may quote a text as it is, or with escapes. */
  inProse(message: string): string {
    this.#spellings ??= [...this.#known, ...this.#suspect]
      .flatMap((text) => [text, text.trim(), JSON.stringify(text).slice(1, -1)])
      .filter(Boolean)
      .sort((a, b) => b.length - a.length);
    return this.#spellings.reduce((rest, text) => {
      const isOrdinary = this.#known.includes(text) ? text.length < SHORTEST_TELLING : ORDINARY.test(text);
      if (!isOrdinary) return rest.replaceAll(text, MASK);
      return rest.replaceAll(`"${text}"`, `"${MASK}"`).replaceAll(`[${text}]`, `[${MASK}]`);
    }, message);
  }

  /** Each text or number that holds one of them goes whole. */
  inValue(value: Json): Json {
    if (Array.isArray(value)) return value.map((item) => this.inValue(item));
    if (isObject(value)) return this.#inMap(value);
    if (value === null || typeof value === 'boolean') return value;
    if (this.#suspect.has(String(value)) || this.#holdsKnown(value)) return MASK;
    // A change of a list's order names the items by their keys.
    return typeof value === 'string' && /^\[\w*=/.test(value) ? this.#inItemName(value) : value;
  }

  #inItemName(name: string): string {
    return this.inProse(name).replace(/(?<==)\d+/g, (number) => (this.#suspect.has(number) ? MASK : number));
  }

  #inMap(map: JsonObject): JsonObject {
    return Object.fromEntries(Object.entries(map).map(([key, each]) => [this.#inKey(key), this.inValue(each)]));
  }

  #inKey(key: string): string {
    return this.#suspect.has(key) || this.#holdsKnown(key) ? MASK : key;
  }

  #holdsKnown(value: Json): boolean {
    if (typeof value === 'object' || typeof value === 'boolean') return false;
    const text = String(value);
    return this.#known.some((secret) =>
      secret.length >= SHORTEST_TELLING || /[^\p{L}\p{N}]/u.test(secret)
        ? text.includes(secret)
        : text.split(/[^\p{L}\p{N}]+/u).includes(secret),
    );
  }
}
