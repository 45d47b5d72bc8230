import * as v from 'valibot';
import { splitDocuments } from '../../shared/value/yaml/stream.ts';
import { lineOfField } from '../../shared/release/manifest/field-lines.ts';
import { ManifestError } from '../../shared/release/manifest/read-manifests.ts';
import { fieldStep, indexStep } from '../../shared/apiserver/fields/path.ts';
import { locateYaml, parseYaml, YamlSyntaxError } from '../../shared/value/yaml/read.ts';
import { type ConfigFile, configSchema } from './schema.ts';

const TYPE_NAMES: Readonly<Record<string, string>> = {
  Array: 'a list',
  Object: 'a map',
  boolean: 'true or false',
  string: 'a string',
};

/** Reads `.fieldgate.yaml`. Throws a ManifestError for the first mistake, with its line. */
export function parseConfig(text: string, file: string): ConfigFile {
  try {
    const [first, second] = splitDocuments(text)
      .map((document) => ({ ...document, ...parseYaml(document.text, document.line) }))
      .filter(({ value }) => value !== null);
    if (!first) return {};
    if (second) throw new ManifestError('the configuration must be one YAML document', file, second.line);
    const [duplicate] = first.duplicateKeys.filter(({ merged }) => !merged);
    if (duplicate) throw new ManifestError(`"${duplicate.key}" is set twice`, file, duplicate.line);
    if (Array.isArray(first.value)) throw new ManifestError('the configuration must be a map', file, first.line);
    const result = v.safeParse(configSchema, first.value);
    const mistake = result.success
      ? (sourcelessTarget(result.output) ?? unusedRenderer(result.output))
      : firstMistake(result.issues);
    if (!mistake) return result.output as ConfigFile;

    const { keys, problem } = mistake;
    const located = locateYaml(first.text, first.line);
    const path = keys.map((key) => (typeof key === 'number' ? indexStep(key) : fieldStep(key)));
    const name = keys.map((key) => (typeof key === 'number' ? `[${key}]` : `.${key}`)).join('');
    const line = lineOfField(located, located.value, path) ?? first.line;
    throw new ManifestError(`${name.slice(1) || 'the configuration'} ${problem}`, file, line);
  } catch (error) {
    throw error instanceof YamlSyntaxError ? new ManifestError(error.problem, file, error.line) : error;
  }
}

interface Mistake {
  readonly keys: readonly (string | number)[];
  readonly problem: string;
}

function firstMistake(issues: readonly [v.BaseIssue<unknown>, ...v.BaseIssue<unknown>[]]): Mistake {
  // A misspelt key also shows as a missing one, and is the better thing to hear of.
  const issue = issues.find(isUnknownKey) ?? issues[0];
  const keys = (issue.path ?? []).map(({ key }) => (typeof key === 'number' ? key : String(key)));
  return { keys, problem: problemOf(issue) };
}

/** A target has either paths or a chart. */
function sourcelessTarget({ targets = [] }: ConfigFile): Mistake | undefined {
  const index = targets.findIndex(({ paths, chart }) => !paths === !chart);
  if (index < 0) return undefined;
  return {
    keys: ['targets', index, 'paths'],
    problem: targets[index]?.chart ? 'cannot stand beside chart' : 'is required',
  };
}

function unusedRenderer({ renderers = [] }: ConfigFile): Mistake | undefined {
  const index = renderers.findIndex(({ plugin, paths }) => !plugin && !paths);
  return index < 0 ? undefined : { keys: ['renderers', index], problem: 'needs plugin or paths' };
}

function isUnknownKey(issue: v.BaseIssue<unknown>): boolean {
  return issue.type === 'strict_object' && issue.expected === 'never';
}

/** valibot's own messages quote the value, which for a variable may be a secret. */
function problemOf(issue: v.BaseIssue<unknown>): string {
  if (isUnknownKey(issue)) return 'is not a setting';
  if (issue.input === undefined) return 'is required';
  if (issue.message.startsWith('must ')) return issue.message;
  const expected = issue.expected ?? '';
  if (expected === 'string' && typeof issue.input !== 'object') return 'must be a string; quote it';
  return `must be ${TYPE_NAMES[expected] ?? `one of ${expected.replace(/[()"]/g, '').replaceAll(' |', ',')}`}`;
}
