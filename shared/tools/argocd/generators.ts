import { ManifestError } from '../../release/manifest/read-manifests.ts';
import { canonicalJson } from '../../value/json-text.ts';
import {
  isObject,
  type JsonObject,
  listIn,
  objectIn,
  objectsIn,
  own,
  stringIn,
  stringsIn,
  withIn,
} from '../../value/json.ts';
import { layered } from '../../value/layered.ts';
import type { Dialect } from '../../value/text/glob.ts';
import { clusterRows, selects } from './cluster-generator.ts';
import type { RegisteredCluster } from './cluster-secret.ts';
import { embeddedYaml, OutOfReach, textEntriesIn } from './fields.ts';
import { type GitFiles, gitRows } from './git-generator.ts';
import { flattened, goText, type Parameters } from './parameters.ts';
import type { Templates } from './templates.ts';

/** What generators consult. Each throws if that is out of reach. */
export interface GeneratorContext {
  readonly templates: Templates;
  readonly fileGlobs: Dialect;
  repository(url: string, revision: string): Promise<GitFiles>;
  clusters(): Promise<readonly RegisteredCluster[]>;
}

/** These ask a service, or a controller's own decisions. */
export const OUTSIDE_GENERATORS: readonly string[] = [
  'scmProvider',
  'pullRequest',
  'plugin',
  'clusterDecisionResource',
];

/** Matrices multiply, so a few lines could otherwise ask for millions of rows. */
const MOST_ROWS = 10_000;

/** An entry of `generators` is its type's settings, and perhaps a selector. */
export function generatorIn(entry: JsonObject): { type: string; settings: JsonObject } {
  const [type = '', settings] =
    Object.entries(entry).find(([key, value]) => key !== 'selector' && isObject(value)) ?? [];
  return { type, settings: objectIn(settings) ?? {} };
}

/** The generators of an ApplicationSet's spec, at any depth. */
export function allGenerators(spec: JsonObject): { type: string; settings: JsonObject }[] {
  return objectsIn(spec, 'generators')
    .map(generatorIn)
    .flatMap((generator) => [generator, ...allGenerators(generator.settings)]);
}

export async function rowsOf(entry: JsonObject, context: GeneratorContext): Promise<Parameters[]> {
  const rows = await unselectedRows(entry, context);
  const selector = objectIn(entry, 'selector');
  return selector ? rows.filter((row) => selects(selector, flattened(row))) : rows;
}

async function unselectedRows(entry: JsonObject, context: GeneratorContext): Promise<Parameters[]> {
  const { type, settings } = generatorIn(entry);
  const { templates } = context;
  switch (type) {
    case 'list':
      return listRows(settings, templates.isGo);
    case 'git': {
      const files = await context.repository(stringIn(settings, 'repoURL') ?? '', stringIn(settings, 'revision') ?? '');
      return withValues(await gitRows(settings, files, context.fileGlobs, templates.isGo), settings, templates);
    }
    case 'clusters': {
      const rows = await withValues(
        clusterRows(settings, await context.clusters(), templates.isGo),
        settings,
        templates,
      );
      return settings.flatList === true ? [{ clusters: rows }] : rows;
    }
    case 'matrix':
      return matrixRows(objectsIn(settings, 'generators'), context);
    case 'merge':
      return mergeRows(settings, context);
  }
  if (OUTSIDE_GENERATORS.includes(type))
    throw new OutOfReach(`its ${type} generator asks a service outside the repository`);
  throw new ManifestError(type ? `Argo CD has no generator called "${type}"` : 'a generator is empty');
}

function listRows(list: JsonObject, isGo: boolean): Parameters[] {
  const more = embeddedYaml(stringIn(list, 'elementsYaml') ?? '', 'elementsYaml') ?? [];
  const elements = listIn(list, 'elements');
  if (!Array.isArray(more) || !more.every(isObject) || !elements.every(isObject)) {
    throw new ManifestError("a list generator's elements must be a list of maps");
  }
  const plain = ({ values = {}, ...element }: JsonObject): Parameters => {
    const texts = [...Object.values(element), ...(isObject(values) ? Object.values(values) : [null])];
    if (texts.every((text) => typeof text === 'string')) return flattened({ ...element, values });
    throw new ManifestError("without goTemplate, a list generator's values must be strings: quote them");
  };
  return [...(isGo ? elements : elements.map(plain)), ...more];
}

async function withValues(rows: Parameters[], settings: JsonObject, templates: Templates): Promise<Parameters[]> {
  const entries = textEntriesIn(settings, 'values');
  if (entries.length === 0) return rows;
  const filled = await templates.fill(Object.fromEntries(entries), rows);
  return rows.map((row, index) => {
    const values = { values: filled[index] ?? {} };
    return { ...row, ...(templates.isGo ? values : flattened(values)) };
  });
}

async function matrixRows(generators: readonly JsonObject[], context: GeneratorContext): Promise<Parameters[]> {
  const [first, second] = generators;
  if (!first || !second || generators.length > 2) throw new ManifestError('a matrix takes exactly two generators');
  const { templates } = context;
  const outer = await rowsOf(first, context);
  const { type, settings } = generatorIn(second);
  const seconds = await templates.fill(withIn(settings, ['values'], undefined), outer);
  const rows: Parameters[] = [];
  for (const [index, a] of outer.entries()) {
    const values = await valuesFrom(a, settings, templates);
    for (const b of await rowsOf({ ...second, [type]: { ...seconds[index], values } }, context)) {
      rows.push(templates.isGo ? layered(b, a) : joined(a, b));
    }
    if (rows.length > MOST_ROWS) throw new OutOfReach(`a matrix gives more than ${MOST_ROWS} rows`);
  }
  return rows;
}

/** A value that names a parameter of its own generator waits for that. */
async function valuesFrom(row: Parameters, settings: JsonObject, templates: Templates): Promise<JsonObject> {
  const values = textEntriesIn(settings, 'values').map(async ([key, text]) => {
    const [filled = text] = await templates.fill(text, [row], true).catch((error: unknown) => {
      if (error instanceof ManifestError) return [];
      throw error;
    });
    return [key, filled] as const;
  });
  return Object.fromEntries(await Promise.all(values));
}

function joined(a: Parameters, b: Parameters): Parameters {
  const clash = Object.entries(a).find(([key, value]) => goText(own(b, key) ?? value) !== goText(value));
  if (clash) throw new ManifestError(`both generators of a matrix give "${clash[0]}", with different values`);
  return Object.fromEntries(Object.entries({ ...a, ...b }).map(([key, value]) => [key, goText(value)]));
}

async function mergeRows(merge: JsonObject, context: GeneratorContext): Promise<Parameters[]> {
  const [keys, generators] = [stringsIn(merge, 'mergeKeys'), objectsIn(merge, 'generators')];
  if (keys.length === 0 || generators.length < 2)
    throw new ManifestError('a merge takes mergeKeys and two or more generators');
  const byKey = async (generator: JsonObject): Promise<Map<string, Parameters>> => {
    const rows = await rowsOf(generator, context);
    const keyed = new Map(rows.map((row) => [canonicalJson(keys.map((key) => own(row, key) ?? null)), row]));
    if (keyed.size < rows.length)
      throw new ManifestError(`two rows of a merged generator have the same ${keys.join(', ')}`);
    return keyed;
  };
  const [base = [], ...overrides] = await Promise.all(generators.map(byKey));
  return [...base].map(([key, row]) => overrides.reduce((merged, rows) => layered(merged, rows.get(key) ?? {}), row));
}
