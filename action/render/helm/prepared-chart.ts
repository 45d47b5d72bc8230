import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import { ManifestError, type ManifestFile } from '../../../shared/release/manifest/read-manifests.ts';
import type { Round } from '../../../shared/tools/helm/stand-ins.ts';
import { objectIn } from '../../../shared/value/json.ts';
import { parseYamlValue } from '../../../shared/value/yaml/read.ts';
import { stringifyYaml } from '../../../shared/value/yaml/write.ts';
import { CannotRender } from '../../system/files/cannot-render.ts';
import type { ProgramResult } from '../../system/run-program.ts';
import { mentionsSecret, redact, valueText } from '../redact.ts';
import { readRendered, type RenderedText } from '../rendered.ts';
import type { RenderContext } from '../renderer.ts';
import { type Sandbox, writeWithFolders } from '../sandbox.ts';
import { readToolFile } from '../tool-file.ts';
import { ChartCopy } from './chart-copy.ts';
import { CHART_FILE, readChart } from './chart.ts';
import { exportChart, exportFetched } from './export-chart.ts';
import { fetchChart } from './fetch-chart.ts';
import { atAnotherTime, isVolatile } from './probe-template.ts';
import type { ChartRequest } from './request.ts';
import { GivenValues } from './values.ts';

export const VOLATILE = { reason: 'the template gives a random value or the time' };

const CRDS_FOLDER = /^[^/]+\/(?:charts\/[^/]+\/)*crds\//;

/** A chart and its values in a sandbox, ready for any number of renders. Helm gets no plug-in or post-renderer there. */
export class PreparedChart {
  private constructor(
    readonly request: ChartRequest,
    readonly context: RenderContext,
    readonly sandbox: Sandbox,
    readonly values: GivenValues,
    readonly copy: ChartCopy,
    /** The tree's file for each file of the copy that has one. */
    private readonly sources: ReadonlyMap<string, string>,
  ) {}

  static async prepare(request: ChartRequest, context: RenderContext, sandbox: Sandbox): Promise<PreparedChart> {
    const { chart, version, defaults } = request;
    const folder = 'folder' in chart ? sandbox.pathOf(chart.folder) : sandbox.scratch('chart');
    let sources = new Map<string, string>();
    if ('folder' in chart)
      sources = await exportChart(await readChart(context.tree, chart.folder), folder, sandbox, context);
    else exportFetched(await fetchChart(chart, context, request.file), folder);
    if (version !== undefined) {
      const metadata = objectIn(parseYamlValue(readFileSync(join(folder, CHART_FILE), 'utf8')));
      writeWithFolders(join(folder, CHART_FILE), stringifyYaml({ ...metadata, version }));
    }
    const values = new GivenValues(context.tree, sandbox, folder);
    for (const each of request.values ?? []) await values.add(each);
    if (defaults?.length) await values.replaceDefaults(defaults);
    return new PreparedChart(request, context, sandbox, values, await ChartCopy.of(folder), sources);
  }

  /** The file that stands for the chart as a whole. */
  get file(): string | undefined {
    return this.request.file && this.context.tree.nameOf(this.request.file);
  }

  /** `folder`: another copy of the chart. */
  async helm(command: readonly string[], round: Round = 'first', folder = this.copy.folder): Promise<ProgramResult> {
    const { name, namespace, skipSchemaValidation } = this.request;
    const schema = skipSchemaValidation || this.copy.hasOutwardSchema() ? ['--skip-schema-validation'] : [];
    const flags = [`--namespace=${namespace}`, ...this.values.flags[round], ...schema];
    const result = await this.sandbox.run('helm', [...command, ...flags, '--', name, folder]);
    if (!result) throw new CannotRender('the chart needs helm, which is not installed', this.file);
    return result;
  }

  /** A copy that renders as the chart would at another time. Undefined if the chart always renders the same. */
  later(): string | undefined {
    if (![...this.copy.texts(), ...this.values.texts].some(isVolatile)) return undefined;
    const readsClock = this.copy.templates().some(({ text }) => atAnotherTime(text) !== text);
    return readsClock ? this.copy.rewrite(this.sandbox.scratch('later'), atAnotherTime) : this.copy.folder;
  }

  /** Helm heads each template's output with a comment that names it. */
  read(output: string): { crds: ManifestFile; templates: ManifestFile } {
    const [templates, crds]: [RenderedText[], RenderedText[]] = [[], []];
    for (const text of documentsIn(output)) {
      const source = /^---\n# Source: (.*)/.exec(text)?.[1] ?? '';
      (CRDS_FOLDER.test(source) ? crds : templates).push({ text, file: this.#fileOf(source) ?? this.file });
    }
    const { parsed } = this.context;
    return { crds: readRendered(crds, parsed), templates: readRendered(templates, parsed) };
  }

  async postRendered(manifests: readonly Manifest[]): Promise<readonly Manifest[]> {
    return (manifests.length > 0 && (await this.request.postRender?.(manifests))) || manifests;
  }

  /** The tree's name for a file of the copy. */
  nameOf(path: string): string | undefined {
    const source = this.sources.get(path);
    return source && this.context.tree.nameOf(source);
  }

  /** `doubt`: why the real deployment might not fail so. */
  async failure(result: ProgramResult, doubt?: string): Promise<ManifestError> {
    const { tree } = this.context;
    const why = this.sandbox.explain(result).replace(/^UPGRADE FAILED: |\s*Use --debug flag.*/g, '');
    const sensitive = this.copy.templates().flatMap(({ text }) => (mentionsSecret(text) ? text : []));
    for (const file of this.sources.values()) {
      if (basename(file) !== 'values.yaml') continue;
      await readToolFile(tree, file);
      sensitive.push(await tree.readText(file));
    }
    const [, template = '', line] = /([^\s():]+\/templates\/[^\s():]+)(?::(\d+))?/.exec(why) ?? [];
    const file = this.#fileOf(template);
    const files = [...this.sources.values(), ...(file ? [template] : [])];
    const problem = `helm failed: ${redact(why, [...sensitive, ...this.values.texts].map(valueText), files)}`;
    const place = [file ?? this.file, file && line ? Number(line) : undefined] as const;
    if (doubt === undefined) return new ManifestError(problem, ...place);
    return new CannotRender(`${problem}. That may be only because ${doubt}`, ...place);
  }

  /** Helm starts a template's name with the chart's. */
  #fileOf(template: string): string | undefined {
    return this.nameOf(join(this.copy.folder, ...template.split('/').slice(1)));
  }
}

export function documentsIn(output: string): string[] {
  return output.split(/^(?=---\n# Source: )/m);
}

/** A second render that fails tells nothing. */
export async function unlessRefused<T>(render: Promise<T>): Promise<T | undefined> {
  try {
    return await render;
  } catch (error) {
    if (error instanceof ManifestError) return undefined;
    throw error;
  }
}
