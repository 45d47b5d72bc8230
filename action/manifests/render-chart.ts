import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import type { Manifest } from '../../shared/manifest/manifest.ts';
import { ManifestError } from '../../shared/manifest/read-manifests.ts';
import { markUnsettled } from '../../shared/manifest/unsettled.ts';
import type { ProgramResult } from '../run-program.ts';
import type { Chart } from './chart.ts';
import { type ChartExport, exportChart, runHelm } from './export-chart.ts';
import { callsLookup, probeTemplate } from './probe-template.ts';
import type { RenderSettings, UnitContent } from './read-unit.ts';
import { mentionsSecret, redact, valueText } from './redact.ts';
import { type RenderedText, readRendered } from './rendered.ts';
import { inSandbox } from './sandbox.ts';
import { readToolFile } from './tool-file.ts';
import type { Tree } from './tree.ts';

const UNSETTLED = 'the template gives a random value, the time, or what "lookup" finds in the cluster';
/** Helm installs a chart's `crds` folder once and never upgrades it. The others apply all that is rendered. */
const LEAVES_CRDS: ReadonlySet<string> = new Set(['auto', 'helm', 'flux']);

/** Renders a chart with the real Helm, which gets no cluster, plug-in or post-renderer. */
export function renderChart(tree: Tree, chart: Chart, settings: RenderSettings): Promise<UnitContent> {
  return inSandbox(tree, (sandbox) =>
    new ChartRender(chart, settings, { tree, sandbox, remoteSources: settings.remoteSources }).run(),
  );
}

class ChartRender {
  readonly #chart: Chart;
  readonly #settings: RenderSettings;
  readonly #context: ChartExport;
  readonly #folder: string;
  /** The tree's file for each file of the exported chart. */
  #sources = new Map<string, string>();

  constructor(chart: Chart, settings: RenderSettings, context: ChartExport) {
    this.#chart = chart;
    this.#settings = settings;
    this.#context = context;
    this.#folder = context.sandbox.pathOf(chart.path);
  }

  async run(): Promise<UnitContent> {
    const { tree } = this.#context;
    this.#sources = await exportChart(this.#chart, this.#folder, this.#context);
    const args = await this.#arguments();
    const result = await runHelm(args, this.#chart, this.#context);
    if (result.status !== 0) throw await this.#failure(result);

    const pieces = this.#pieces(result.stdout);
    const { manifests, skipped } = this.#read(pieces);
    const settled = await this.#markUnsettled(manifests, args);
    const crds = pieces.filter(({ isCrd }) => isCrd);
    if (crds.length === 0 || !LEAVES_CRDS.has(this.#settings.options.deployer ?? 'auto'))
      return { manifests: settled, skipped };
    const definitions = readRendered(crds, tree.nameOf(this.#chart.file), this.#settings.parsed).manifests;
    const installedOnce = new Set(definitions.map(({ object }) => object));
    return { manifests: settled.filter(({ object }) => !installedOnce.has(object)), definitions, skipped };
  }

  async #arguments(): Promise<string[]> {
    const { tree, sandbox } = this.#context;
    const { options, helm } = this.#settings;
    const args = ['template', '--include-crds', '--skip-tests', `--namespace=${options.namespace ?? 'default'}`];
    if (helm.kubeVersion) args.push(`--kube-version=${helm.kubeVersion}`);
    for (const version of helm.apiVersions ?? []) args.push(`--api-versions=${version}`);
    for (const [index, file] of helm.values.entries()) {
      // Read here for an error with the file's own name and line.
      await readToolFile(tree, file);
      const copy = sandbox.scratch('values', `${index}.yaml`);
      await sandbox.copy(file, copy);
      args.push(`--values=${copy}`);
    }
    // Helm would fetch whatever a schema refers to, a local file included.
    const schemas = [...this.#sources.keys()].filter((copy) => basename(copy) === 'values.schema.json');
    if (schemas.some((copy) => /"\$ref"\s*:\s*"[^#]/.test(readFileSync(copy, 'utf8'))))
      args.push('--skip-schema-validation');
    return [...args, '--', options.release ?? this.#chart.name ?? basename(this.#chart.path), this.#folder];
  }

  #read(pieces: readonly RenderedText[]): UnitContent {
    return readRendered(pieces, this.#context.tree.nameOf(this.#chart.file), this.#settings.parsed);
  }

  /** Helm heads each template's output with a comment that names it. */
  #pieces(output: string): (RenderedText & { isCrd: boolean })[] {
    return output.split(/^(?=---\n# Source: )/m).map((text) => {
      const source = /^---\n# Source: (.*)/.exec(text)?.[1] ?? '';
      const file = this.#context.tree.nameOf(this.#fileOf(source) ?? this.#chart.file);
      return { text, file, isCrd: /^[^/]+\/(?:charts\/[^/]+\/)*crds\//.test(source) };
    });
  }

  /** Helm starts a template's name with the chart's. */
  #fileOf(template: string): string | undefined {
    return this.#sources.get(join(this.#folder, ...template.split('/').slice(1)));
  }

  #templates(): { copy: string; file: string; text: string }[] {
    return [...this.#sources]
      .filter(([copy]) => copy.slice(this.#folder.length).split(sep).includes('templates'))
      .map(([copy, file]) => ({ copy, file, text: readFileSync(copy, 'utf8') }));
  }

  async #markUnsettled(manifests: readonly Manifest[], args: readonly string[]): Promise<Manifest[]> {
    const templates = this.#templates();
    for (const { copy, text } of templates) writeFileSync(copy, probeTemplate(text));
    const probed = await this.#renderAgain(args);
    if (probed) return markUnsettled(manifests, probed, UNSETTLED);

    // The stand-in for a lookup did not suit the chart, so nothing that may use one can be trusted.
    for (const { copy, text } of templates) writeFileSync(copy, text);
    const suspects = templates.filter(({ text }) => callsLookup(text)).map(({ file }) => file);
    const isAnywhere = suspects.some((file) => basename(file).startsWith('_'));
    const names = new Set(suspects.map(this.#context.tree.nameOf));
    const again = isAnywhere ? [] : ((await this.#renderAgain(args)) ?? []);
    return markUnsettled(
      manifests,
      again.filter(({ file = '' }) => !names.has(file)),
      UNSETTLED,
    );
  }

  async #renderAgain(args: readonly string[]): Promise<readonly Manifest[] | undefined> {
    const { status, stdout } = await runHelm(args, this.#chart, this.#context);
    try {
      return status === 0 ? this.#read(this.#pieces(stdout)).manifests : undefined;
    } catch (error) {
      if (error instanceof ManifestError) return undefined;
      throw error;
    }
  }

  async #failure(result: ProgramResult): Promise<ManifestError> {
    const { tree, sandbox } = this.#context;
    const why = sandbox.explain(result).replace(/\s*Use --debug flag.*/, '');
    const defaults = [...this.#sources.values()].filter((file) => basename(file) === 'values.yaml');
    const values = [...defaults, ...this.#settings.helm.values];
    const sensitive = this.#templates()
      .map(({ text }) => text)
      .filter(mentionsSecret);
    for (const file of values) {
      await readToolFile(tree, file);
      sensitive.push(await tree.readText(file));
    }
    const [, template = '', line] = /([^\s():]+\/templates\/[^\s():]+)(?::(\d+))?/.exec(why) ?? [];
    const file = this.#fileOf(template);
    const problem = `helm failed: ${redact(why, sensitive.map(valueText))}`;
    return tree.error(file ?? this.#chart.file, problem, file && line ? Number(line) : undefined);
  }
}
