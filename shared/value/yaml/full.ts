import {
  type Alias,
  Composer,
  type ErrorCode,
  isAlias,
  isMap,
  isScalar,
  type ParsedNode,
  type Scalar,
  type YAMLError,
  type YAMLMap,
} from 'yaml';
import { LIMITS } from '../../limits.ts';
import { decodeBase64 } from '../text/base64.ts';
import { Budget } from '../budget.ts';
import { isObject, type Json, type JsonObject, setOwn } from '../json.ts';
import { countNodes, textWeight } from '../size.ts';
import { type Offsets, recordOffset, spendNodes, YamlLimitError, YamlSyntaxError } from './reading.ts';
import { plainKey, plainValue } from './scalar.ts';
import { BAD_ESCAPE, TAB_AS_INDENT, TOO_DEEP, tokensOf } from './tokens.ts';

export interface DuplicateKey {
  readonly key: string;
  /** Where the later value starts, which is the line that the API server names. */
  readonly line: number;
  /** The map has a `<<`, whose keys are meant to be replaced. The API server's strict mode refuses that too. */
  readonly merged: boolean;
}

export interface YamlReading {
  readonly value: Json;
  /** Keys that a map sets twice, also through `<<`. The last value stands. */
  readonly duplicateKeys: readonly DuplicateKey[];
}

const TAG = 'tag:yaml.org,2002:';

// The library's own messages can quote the source.
const PROBLEMS: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: BAD_ESCAPE,
  BAD_INDENT: 'the indentation is wrong, or a bracket is not closed',
  BAD_SCALAR_START: 'a value that starts with this character must be quoted',
  BLOCK_AS_IMPLICIT_KEY: 'the indentation is wrong, or a value that holds ": " is not quoted',
  BLOCK_IN_FLOW: 'a bracket is not closed, or a comma is missing',
  KEY_OVER_1024_CHARS: 'a key is longer than 1024 characters',
  MISSING_CHAR: 'a closing quote or bracket, a comma, a colon or a "-" is missing',
  MULTILINE_IMPLICIT_KEY: 'the indentation is wrong, or a colon is missing',
  RESOURCE_EXHAUSTION: TOO_DEEP,
  TAB_AS_INDENT,
};

/**
 * Reads the first document of any YAML. The library gives only the syntax tree: its own conversion to values
 * follows other rules than Kubernetes', and is quadratic in keys and aliases.
 */
export function readFullYaml(text: string, lineAt: (offset: number) => number, offsets?: Offsets): YamlReading {
  const composer = new Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false, merge: false });
  // Lines are asked only of text that has been read before, perhaps as JSON.
  const isJson = offsets !== undefined && /^\s*\{/.test(text);
  const [document] = composer.compose(tokensOf(text, lineAt, isJson), true, text.length);
  const error = document?.errors.find(countsInKubernetes);
  if (error) {
    const line = lineAt(Math.min(error.pos[0], text.trimEnd().length));
    throw new YamlSyntaxError(`not valid YAML: ${PROBLEMS[error.code] ?? 'unexpected text'}`, line);
  }
  const builder = new ValueBuilder(text, lineAt, offsets);
  const value = builder.build(document?.contents ?? null, 0);
  spendNodes(Budget.current(), countNodes(value), lineAt(0));
  return { value, duplicateKeys: builder.duplicateKeys };
}

/** Kubernetes takes `"a"#comment`, without a space. */
function countsInKubernetes({ message }: YAMLError): boolean {
  return !message.startsWith('Comments must be separated');
}

class ValueBuilder {
  readonly duplicateKeys: DuplicateKey[] = [];
  readonly #text: string;
  readonly #lineAt: (offset: number) => number;
  readonly #offsets: Offsets | undefined;
  readonly #anchors = new Map<string, ParsedNode>();
  readonly #targets = new Map<Alias, ParsedNode>();
  /** The aliases being expanded, outermost first. */
  readonly #expanding: Alias.Parsed[] = [];
  readonly #budget = Budget.current();

  constructor(text: string, lineAt: (offset: number) => number, offsets: Offsets | undefined) {
    this.#text = text;
    this.#lineAt = lineAt;
    this.#offsets = offsets;
  }

  build(node: ParsedNode | null, depth: number): Json {
    if (node === null) return null;
    if (isAlias(node)) return this.#expand(node, (target) => this.build(target, depth));
    this.#visit(node);
    if (isScalar(node)) {
      const value = this.#scalar(node);
      if (typeof value === 'number' && !Number.isFinite(value)) this.#fail(node, 'JSON has no infinity and no NaN');
      return value;
    }
    if (depth >= LIMITS.nesting) this.#fail(node, TOO_DEEP);
    if (isMap(node)) return this.#map(node, depth);
    const list: Json[] = [];
    for (const item of node.items) {
      if (this.#offsets) recordOffset(this.#offsets, list, list.length, item.range[0]);
      list.push(this.build(item, depth + 1));
    }
    return list;
  }

  #visit(node: Exclude<ParsedNode, Alias>): void {
    const outermost = this.#expanding[0];
    if (!outermost) {
      if (node.anchor) this.#anchors.set(node.anchor, node);
      return;
    }
    if (this.#budget.spend('aliasNodes', 1 + (isScalar(node) ? textWeight(node.source) : 0))) return;
    const problem = `aliases expand to more than the limit of ${LIMITS.aliasNodes} nodes`;
    throw new YamlLimitError(problem, this.#lineAt(outermost.range[0]));
  }

  /** Builds the anchored node afresh, so that no two places in the result share a value. */
  #expand<T>(alias: Alias.Parsed, build: (target: ParsedNode) => T): T {
    // An alias keeps the target that it had where it was written, even if the name is anchored again later.
    const target = this.#targets.get(alias) ?? this.#anchors.get(alias.source);
    if (!target) this.#fail(alias, 'an alias names no earlier anchor; quote a value that starts with "*"');
    if (alias.range[0] < target.range[1]) this.#fail(alias, 'an anchor contains an alias of itself');
    this.#targets.set(alias, target);
    this.#expanding.push(alias);
    const result = build(target);
    this.#expanding.pop();
    return result;
  }

  #map(node: YAMLMap.Parsed, depth: number): JsonObject {
    const map: JsonObject = {};
    const merged = node.items.some(({ key }) => isMergeKey(key));
    for (const { key, value } of node.items) {
      const entries = isMergeKey(key)
        ? this.#merged(key, this.build(value, depth + 1), isAlias(value))
        : [[this.#key(key), this.build(value, depth + 1)] as const];
      for (const [name, member] of entries) {
        if (Object.hasOwn(map, name))
          this.duplicateKeys.push({ key: name, line: this.#lineAt((value ?? key).range[0]), merged });
        if (this.#offsets) recordOffset(this.#offsets, map, name, key.range[0]);
        setOwn(map, name, member);
      }
    }
    return map;
  }

  /** In Kubernetes a merge acts where it stands, so it replaces keys above it. Of several maps the first wins. */
  #merged(key: ParsedNode, value: Json, isAliased: boolean): [string, Json][] {
    return (Array.isArray(value) && !isAliased ? value.toReversed() : [value]).flatMap((source) =>
      isObject(source) ? Object.entries(source) : this.#fail(key, '"<<" needs a map or a list of maps'),
    );
  }

  #key(node: ParsedNode): string {
    if (isAlias(node)) return this.#expand(node, (target) => this.#key(target));
    if (!isScalar(node)) this.#fail(node, 'a key is a map or a list, as in a "{{ template }}" that was not rendered');
    this.#visit(node);
    const value = this.#scalar(node);
    const key = typeof value === 'string' ? value : plainKey(node.source);
    return key ?? this.#fail(node, 'a key is null or too large a number; quote it');
  }

  #scalar(node: Scalar.Parsed): Json {
    const { tag, source, type } = node;
    if (tag === undefined && type === 'PLAIN') return plainValue(source);
    if (tag === `${TAG}binary`) {
      const bytes = decodeBase64(source) ?? this.#fail(node, 'a !!binary value is not base64');
      return new TextDecoder().decode(bytes);
    }
    const fits = tag?.startsWith(TAG) ? TYPED_TAGS.get(tag.slice(TAG.length)) : undefined;
    if (fits) return fits(plainValue(source)) ? plainValue(source) : this.#fail(node, 'a value does not fit its tag');
    // The library ends a block with a line break even where the text stops without one.
    const unterminated =
      type?.startsWith('BLOCK') && node.range[1] >= this.#text.length && /\S/.test(lastLine(this.#text));
    return unterminated ? source.replace(/\n$/, '') : source;
  }

  #fail(node: ParsedNode, problem: string): never {
    throw new YamlSyntaxError(problem, this.#lineAt(node.range[0]));
  }
}

/** Any other tag leaves a scalar as text. */
const TYPED_TAGS = new Map<string, (value: Json) => boolean>([
  ['null', (value) => value === null],
  ['bool', (value) => typeof value === 'boolean'],
  ['int', (value) => typeof value === 'bigint' || Number.isInteger(value)],
  ['float', (value) => typeof value === 'bigint' || typeof value === 'number'],
]);

function isMergeKey(key: ParsedNode): boolean {
  return isScalar(key) && key.source === '<<' && (key.tag ? key.tag === `${TAG}merge` : key.type === 'PLAIN');
}

function lastLine(text: string): string {
  return text.slice(text.lastIndexOf('\n') + 1);
}
