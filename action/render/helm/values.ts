import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { UnknownValue } from '../../../shared/release/manifest/manifest.ts';
import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import { AssignmentError, setAtPath } from '../../../shared/tools/flux/target-path.ts';
import type { Round } from '../../../shared/tools/helm/stand-ins.ts';
import { clone, isEmpty, isObject, type JsonObject } from '../../../shared/value/json.ts';
import { layered } from '../../../shared/value/layered.ts';
import { parseYamlValue, YamlSyntaxError } from '../../../shared/value/yaml/read.ts';
import { stringifyYaml } from '../../../shared/value/yaml/write.ts';
import { isWithin } from '../../system/files/path-pattern.ts';
import type { Tree } from '../../system/files/tree.ts';
import { type Sandbox, writeWithFolders } from '../sandbox.ts';
import type { Values, ValuesFile } from './request.ts';

/** The values of one request, written into its sandbox. */
export class GivenValues {
  /** Helm's arguments for each round. */
  readonly flags: Record<Round, string[]> = { first: [], second: [] };
  /** All that was given. Any of it may be a Secret's value. */
  readonly texts: string[] = [];
  /** Whether they set anything at all. */
  isEmpty = true;
  /** Why the rounds differ, if they do. */
  unknown: Omit<UnknownValue, 'at'> | undefined;
  readonly #maps: JsonObject[] = [];
  readonly #assignments: string[] = [];

  /** `chart`: its folder in the sandbox. */
  constructor(
    private readonly tree: Tree,
    private readonly sandbox: Sandbox,
    private readonly chart: string,
  ) {}

  async add(values: Values): Promise<void> {
    if ('set' in values) return this.#set('set', values.set);
    if ('setString' in values) return this.#set('set-string', values.setString);
    if ('setFile' in values) {
      // The rest of such a name would be read as a path on the runner.
      if (/[=,]|\\$/.test(values.setFile)) throw new ManifestError('the name of a file parameter is not valid');
      const text = await this.#read(values.from);
      return text === undefined ? undefined : this.#set('set-file', `${values.setFile}=${this.#written(text)}`);
    }
    const text = 'inline' in values ? yamlOf(values.inline) : await this.#read(values);
    if (text === undefined) return;
    const map = this.#parsed(text, values);
    this.#maps.push(map);
    if (!isEmpty(map)) this.isEmpty = false;
    const otherwise = 'inline' in values ? values.otherwise : undefined;
    const first = this.#written(text);
    this.flags.first.push(`--values=${first}`);
    this.flags.second.push(`--values=${otherwise ? this.#written(yamlOf(otherwise.inline)) : first}`);
    this.unknown ??= otherwise && { reason: otherwise.reason, from: otherwise.from, isStable: true };
  }

  /** What they come to, but for the texts of file parameters. */
  merged(): JsonObject {
    const all = clone(this.#maps.reduce((under, map) => layered(under, map), {}));
    for (const assignment of this.#assignments) {
      const at = assignment.indexOf('=');
      try {
        setAtPath(all, assignment.slice(0, at), assignment.slice(at + 1), false);
      } catch (error) {
        if (!(error instanceof AssignmentError)) throw error;
      }
    }
    return all;
  }

  /** Replaces the chart's values.yaml. */
  async replaceDefaults(files: readonly ValuesFile[]): Promise<void> {
    let all: JsonObject = {};
    for (const file of files) all = layered(all, this.#parsed((await this.#read(file)) ?? '', file));
    writeWithFolders(join(this.chart, 'values.yaml'), stringifyYaml(all));
  }

  #set(flag: string, assignment: string): void {
    this.isEmpty = false;
    this.#assignments.push(assignment);
    this.texts.push(assignment.slice(assignment.indexOf('=') + 1));
    for (const flags of Object.values(this.flags)) flags.push(`--${flag}=${assignment}`);
  }

  #written(text: string): string {
    const path = this.sandbox.scratch('values', `${this.texts.push(text)}.yaml`);
    writeWithFolders(path, text);
    return path;
  }

  async #read(values: ValuesFile): Promise<string | undefined> {
    if ('file' in values) {
      return values.isOptional && !(await this.tree.has(values.file)) ? undefined : this.tree.readText(values.file);
    }
    const path = resolve(join(this.chart, values.chartFile));
    if (isWithin(this.chart, path) && existsSync(path)) return readFileSync(path, 'utf8');
    if (values.isOptional) return undefined;
    throw new ManifestError(`the chart has no values file ${values.chartFile}`);
  }

  /** Read here for an error with the file's own name and line. */
  #parsed(text: string, values: Values): JsonObject {
    try {
      const read = parseYamlValue(text) ?? {};
      if (isObject(read)) return read;
      const problem = 'the values are no map';
      throw 'file' in values ? this.tree.error(values.file, problem) : new ManifestError(problem);
    } catch (error) {
      if (!(error instanceof YamlSyntaxError)) throw error;
      if ('file' in values) throw this.tree.error(values.file, error.problem, error.line);
      throw new ManifestError(`in line ${error.line} of the values: ${error.problem}`);
    }
  }
}

function yamlOf(values: JsonObject | string): string {
  return typeof values === 'string' ? values : stringifyYaml(values);
}
