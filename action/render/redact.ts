import { decodings } from './encodings.ts';

const LONGEST_MESSAGE = 1500;
const SHORTEST_SECRET = 4;
/** A word that shares a run of this length with a value was made from it. */
const TELLING_RUN = 8;
const WORD = /[^\s"'`:,;=()[\]{}<>\\]+/g;
/** Go prints whole objects, the start of a value that it cannot read, and a value that is no list. */
const DUMPS = /(?:map\[|\{"|&\{|\[\]\w+\{).*|`[^`\n]*`|(?<=can't iterate over )[^]*|\[\d+(?: \d+){3,}\]?/g;
/** A hash, a cipher text or a random value, which no search of the sources could find. */
const OPAQUE = /(?=[A-Za-z\d+/]*\d)(?=[A-Za-z\d+/]*[A-Z])[A-Za-z\d+/]{24,}|[\da-f]{32,}|\$2[aby]\$\S+/;
/** A file or a field, which tells where to look. */
const PLACE = /\/templates\/|\.(?:ya?ml|tpl|json)$|^\$?\.[A-Z]/;

/** Kustomize quotes a generator's literals, whatever their length. */
const LITERALS = /(?<=literal sources )\[[^]*\](?=: )|(?<=invalid literal source )[^]*(?=, expected)/g;
/** The words around a file's name in Kustomize's messages. */
const OWN_WORDS = /^(?:accumulat(?:ing|ion)|resources?|components?|from|such|file|directory|path|must|build)$/;

/**
 * A renderer's message as one line, without any word of the texts that may hold Secret values, however encoded.
 * The names of `files`, and of their folders, stay.
 */
export function redact(message: string, sensitive: readonly string[], files: readonly string[] = []): string {
  const secrets = new Secrets(sensitive.join('\n'));
  const paths = files.map((file) => `/${file}/`).join('\n');
  const namesFile = (word: string): boolean => paths.includes(`/${word.replace(/^(?:\.{0,2}\/)+|\/$/g, '')}/`);
  const isHidden = (word: string): boolean => !OWN_WORDS.test(word) && !namesFile(word) && secrets.showIn(word);
  return secrets
    .withoutPhrases(message.replace(LITERALS, '***'))
    .slice(0, LONGEST_MESSAGE)
    .replace(DUMPS, '***')
    .replace(WORD, (word) => (isHidden(word.replace(/\.+$/, '')) ? '***' : word))
    .replace(/\s+/g, ' ');
}

class Secrets {
  readonly #text: string;
  readonly #lowerCase: string;
  readonly #words: ReadonlySet<string>;

  constructor(written: string) {
    // A value may be written as base64, and decoded by the template.
    const encoded = written.match(/[A-Za-z\d+/]{6,}/g) ?? [];
    const decoded = encoded.map((word) => Buffer.from(word, 'base64').toString());
    this.#text = [written, ...decoded.filter((text) => !text.includes('\ufffd'))].join('\n');
    this.#lowerCase = this.#text.toLowerCase();
    this.#words = new Set(this.#lowerCase.match(WORD));
  }

  /** A value with much punctuation falls into words that are too short to tell, so it is sought whole. */
  withoutPhrases(message: string): string {
    return this.#text
      .split('\n')
      .flatMap((line) => [line, line.slice(line.search(/[=:]/) + 1)])
      .map((text) => text.trim().replace(/^(["'])(.*)\1$/, '$2'))
      .filter((text) => text.length >= SHORTEST_SECRET && (text.match(WORD)?.length ?? 0) > 1)
      .flatMap((text) => [text, JSON.stringify(text).slice(1, -1)])
      .reduce((rest, text) => rest.replaceAll(text, '***'), message);
  }

  showIn(word: string): boolean {
    if (word.length < SHORTEST_SECRET) return false;
    if (this.#text.includes(word)) return true;
    if (PLACE.test(word)) return false;
    if (OPAQUE.test(word) || this.#wentInto(word)) return true;
    const decoded = decodings(word).flatMap((text) => text.match(WORD) ?? []);
    const twice = decoded.flatMap(decodings).flatMap((text) => text.match(WORD) ?? []);
    return [...decoded, ...twice].some((each) => this.#wentInto(each));
  }

  /** Whether a value is a part of the word, as a password is of an address. */
  #wentInto(word: string): boolean {
    const text = word.toLowerCase();
    const parts = [text, ...text.split(/[^\p{L}\p{N}]/u), ...text.split(/[@/?&#|]/)];
    if (parts.some((part) => part.length >= SHORTEST_SECRET && this.#words.has(part))) return true;
    for (let at = 0; at + TELLING_RUN <= text.length; at += 1) {
      const run = text.slice(at, at + TELLING_RUN);
      if (!run.includes('\ufffd') && this.#lowerCase.includes(run)) return true;
    }
    return false;
  }
}

/** What a YAML file or a template holds besides its keys, comments and template actions. It need not parse. */
export function valueText(text: string): string {
  return text
    .replace(/\{\{[^{}]*\}\}/g, ' ')
    .replace(/^[ \t]*#.*|^[ \t-]*(?:kind: .*|apiVersion: .*|[\w./-]+:(?=\s|$))/gm, '');
}

/** It may be a Secret with a slip in it, or a patch for one. */
export function mentionsSecret(text: string): boolean {
  return /kind["']?:?\s*["']?Secret\b|stringData|path["']?:\s*["']?\/?data\b/i.test(text);
}
