// Flux writes each object as YAML, substitutes in that text, and reads it again. So what a value becomes depends on how
// its text was quoted in between: `"${COUNT}"` needs no quotes, and comes back as a number.
import type { Manifest, UnknownValue, VariableUse } from '../../release/manifest/manifest.ts';
import { ManifestError } from '../../release/manifest/read-manifests.ts';
import { describeRef, refOf } from '../../apiserver/meta/object-ref.ts';
import { isObject, type Json, type JsonObject, setOwn, stringIn } from '../../value/json.ts';
import { parseYamlValue, YamlSyntaxError } from '../../value/yaml/read.ts';
import { ExpressionError, expand } from './envsubst.ts';
import { type Doubt, joinedDoubt, type Value } from './held-values.ts';

/** What a variable stands for. `hasDefault`: its expression can do without a value. */
export type Variables = (name: string, hasDefault: boolean) => Value & Partial<Pick<VariableUse, 'state'>>;

type Place = 'key' | 'member' | 'item';

const SWITCH = 'kustomize.toolkit.fluxcd.io/substitute';
/** Go's YAML writer puts a text with one of these in double quotes. */
const NEEDS_ESCAPES = /[^\n\x20-\x7e\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]| \n|\n[^]* $/;
const NEEDS_QUOTES = /^(?:[ #,[\]{}&*!|>'"%@`]|[-?](?: |$)|---|\.\.\.)|:(?: |$)| #| $/;

/** The variables that a configuration lists. It may not list all, so any other cannot be known. */
export function listedVariables(values: Readonly<Record<string, string>>): Variables {
  return (name, hasDefault) => {
    if (Object.hasOwn(values, name) || hasDefault)
      return { text: Object.hasOwn(values, name) ? (values[name] ?? '') : '' };
    return { reason: `the variable ${name} has no value in the configuration` };
  };
}

/** An expression whose value cannot be known stays as written, and is marked. Throws ManifestError for what Flux refuses. */
export function substituteVariables(manifest: Manifest, variables: Variables): Manifest {
  const { object, file, line } = manifest;
  if (['labels', 'annotations'].some((map) => stringIn(object, 'metadata', map, SWITCH) === 'disabled'))
    return manifest;
  const unknownValues = [...(manifest.unknownValues ?? [])];
  const secrets = [...(manifest.secrets ?? [])];
  const uses: VariableUse[] = [];

  const settle = (text: string, place: Place, at: (settled: Json) => UnknownValue['at']): Json => {
    if (!text.includes('$')) return text;
    const [doubts, hidden]: [Doubt[], string[]] = [[], []];
    const used: Omit<VariableUse, 'at'>[] = [];
    const settled = reread(text, place, (written) =>
      expand(written, (name, hasDefault, isNested) => {
        const value = variables(name, hasDefault);
        if (value.state && !hasDefault && !isNested) used.push({ name, state: value.state });
        if ('reason' in value) return void doubts.push(value);
        if (value.isSecret) hidden.push(value.text);
        return value.text;
      }),
    );
    if (doubts.length > 0) unknownValues.push({ at: at(settled), ...joinedDoubt(doubts), isStable: true });
    uses.push(...used.map((use) => ({ ...use, at: at(settled) })));
    // An operator may have cut the value up.
    if (hidden.length > 0) secrets.push(...hidden, ...(typeof settled === 'object' ? [] : [String(settled)]));
    return settled;
  };
  const visitMap = (map: JsonObject, at: UnknownValue['at']): JsonObject => {
    const copy: JsonObject = {};
    for (const [written, member] of Object.entries(map)) {
      const key = settle(written, 'key', (settled) => [...at, settled as string]) as string;
      setOwn(copy, key, visit(member, [...at, key]));
    }
    return copy;
  };
  const visit = (value: Json, at: UnknownValue['at']): Json => {
    if (Array.isArray(value)) return value.map((item, index) => visit(item, [...at, index]));
    if (isObject(value)) return visitMap(value, at);
    return typeof value === 'string'
      ? settle(value, typeof at.at(-1) === 'number' ? 'item' : 'member', () => at)
      : value;
  };
  try {
    return {
      ...manifest,
      object: visitMap(object, []),
      ...(unknownValues.length > 0 && { unknownValues }),
      ...(uses.length > 0 && { variables: uses }),
      ...(secrets.length > 0 && { secrets }),
    };
  } catch (error) {
    if (!(error instanceof ExpressionError || error instanceof YamlSyntaxError)) throw error;
    const problem = error instanceof ExpressionError ? error.message : "a variable's value breaks the YAML around it";
    throw new ManifestError(`substitution fails in ${describeRef(refOf(object))}: ${problem}`, file, line);
  }
}

/** For a text that is not written as a block, and could be taken for no other type. */
export function asGoWrites(text: string): string {
  if (NEEDS_ESCAPES.test(text)) return JSON.stringify(text);
  return NEEDS_QUOTES.test(text) ? `'${text.replaceAll("'", "''")}'` : text;
}

function reread(text: string, place: Place, substitute: (written: string) => string): Json {
  if (!NEEDS_ESCAPES.test(text) && text.includes('\n')) return substitute(text);
  const written = asGoWrites(text);
  const substituted = substitute(written);
  if (substituted === written) return text;
  const read = parseYamlValue(
    { key: `${substituted}: 0\n`, member: `k: ${substituted}\n`, item: `- ${substituted}\n` }[place],
  );
  const [key = '', value = null] = Object.entries(read ?? {})[0] ?? [];
  return place === 'key' ? key : (value as Json);
}
