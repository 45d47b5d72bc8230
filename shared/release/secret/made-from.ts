import { textToBase64 } from '../../value/text/base64.ts';
import { isObject, type Json } from '../../value/json.ts';
import { MASK } from './mask.ts';

/** A shorter text is hidden only where it stands as a word of its own. */
const SHORTEST_TELLING = 4;
const PROSE_KEYS: ReadonlySet<string> = new Set(['path', 'message', 'fix', 'reason']);

/** Hides the values of Secrets in an object of another kind, which a variable or a chart put there. */
export class SecretTexts {
  readonly #texts: readonly string[];

  constructor(texts: readonly string[]) {
    const written = texts.flatMap((text) => [text, text.trim()]).filter(Boolean);
    this.#texts = [...new Set([...written, ...written.map(textToBase64)])].sort((a, b) => b.length - a.length);
  }

  /** Where one of a finding's single values is hidden, all are: the others are what that field held before, or will hold. */
  inFinding(finding: Readonly<Record<string, unknown>>, valueKeys: ReadonlySet<string>): Record<string, unknown> {
    const entries = Object.entries(finding).map(([key, value]): [string, unknown] => {
      if (valueKeys.has(key)) return [key, this.#inValue(value as Json)];
      return [key, PROSE_KEYS.has(key) && typeof value === 'string' ? this.inProse(value) : value];
    });
    const isHidden = entries.some(([key, value]) => valueKeys.has(key) && value === MASK);
    return Object.fromEntries(entries.map(([key, value]) => [key, isHidden && valueKeys.has(key) ? MASK : value]));
  }

  /** Each text or number that holds one of them goes whole. */
  #inValue(value: Json): Json {
    if (Array.isArray(value)) return value.map((item) => this.#inValue(item));
    if (isObject(value)) {
      return Object.fromEntries(Object.entries(value).map(([key, each]) => [this.inProse(key), this.#inValue(each)]));
    }
    if (value === null || typeof value === 'boolean') return value;
    const text = String(value);
    const words = text.split(/[^\p{L}\p{N}]+/u);
    const shows = (secret: string): boolean =>
      secret.length >= SHORTEST_TELLING || /[^\p{L}\p{N}]/u.test(secret)
        ? text.includes(secret)
        : words.includes(secret);
    return this.#texts.some(shows) ? MASK : value;
  }

  /** For a message or a path. */
  inProse(text: string): string {
    return this.#texts.reduce(
      (rest, secret) =>
        secret.length >= SHORTEST_TELLING ? rest.replaceAll(secret, MASK) : rest.replaceAll(`"${secret}"`, MASK),
      text,
    );
  }
}
