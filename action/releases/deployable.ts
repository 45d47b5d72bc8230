// Which files a tool could deploy, judged without a release that reads them.
import { basename, dirname, extname, join, relative, sep } from 'node:path';
import type { Manifest } from '../../shared/release/manifest/manifest.ts';
import { stringIn } from '../../shared/value/json.ts';
import type { Inputs } from '../render/inputs.ts';
import { isWithin, slashedPath } from '../system/files/path-pattern.ts';
import { couldUse } from './chart-use.ts';
import type { Run } from './run.ts';

/** What a step before the deployment may turn into manifests, or into their values. */
export const MAY_BECOME_MANIFESTS =
  /\.(?:ya?ml|json)(?:\.\w+)?$|\.(?:jsonnet|libsonnet|cue|k|pkl|dhall|star|nix|tpl|tmpl|gotmpl|j2|erb|env)$/i;
const FOR_PEOPLE = /\.(?:md|rst|adoc|png|jpe?g|gif|svg|pdf)$|^[A-Z_]+(?:\.txt)?$/;
/** Programs that have hardly any other use than to make manifests. */
const MAKES_MANIFESTS = /\.(?:jsonnet|libsonnet|gotmpl)$|^helmfile\b.*\.ya?ml$/;
const DATA = /\.(?:ya?ml|json)$/i;
/** What Helm reads, and the values that only a chart's tests use. */
const CHARTS_OWN = /^(?:templates|crds|charts|ci|tests)\/|^(?:Chart|values|requirements)\.(?:yaml|schema\.json)$/;
/** Hidden files, and the folders of CI. Another hidden folder, such as `.helm`, may hold values. */
const SETTINGS = /^\.(?:github|gitlab|gitea|forgejo|circleci)\/|(?:^|\/)\.[^/]*$/;
/** These tools' files look like objects, and no cluster serves them. */
const OTHER_TOOLS = /^(?:backstage\.io|skaffold|kind\.x-k8s\.io|k3d\.io|eksctl\.io)\//;

export function isForPeople(path: string): boolean {
  return FOR_PEOPLE.test(basename(path));
}

export function isHidden(top: string, path: string): boolean {
  return /(?:^|[/\\])\./.test(relative(top, path));
}

export function makesManifests(path: string): boolean {
  return MAKES_MANIFESTS.test(basename(path));
}

export function isForOtherTool({ object }: Manifest): boolean {
  return OTHER_TOOLS.test(stringIn(object, 'apiVersion') ?? '');
}

export function looksLikeValues(root: string, path: string, read: Inputs): boolean {
  if (!DATA.test(path) || SETTINGS.test(slashedPath(root, path))) return false;
  // Many tools keep their settings at the top, so there the extension must fit too.
  const values = [...read.values].filter((other) => dirname(path) !== root || extname(other) === extname(path));
  return /values/i.test(relative(root, path)) || isBesideValues(path, values);
}

/** Another environment's values lie at a path that differs in one step. */
function isBesideValues(path: string, values: Iterable<string>): boolean {
  const steps = path.split(sep);
  return [...values]
    .map((other) => other.split(sep))
    .some((other) => other.length === steps.length && other.filter((step, at) => step !== steps[at]).length === 1);
}

/** A file of values in a chart that no release names. The chart is rendered for it, but Helm does not read it. */
export async function isSpareValues(path: string, read: Inputs, run: Run): Promise<boolean> {
  const extra = DATA.test(path) ? extraIn(path, read) : undefined;
  return (
    extra !== undefined &&
    (/values/i.test(extra.inner) || isBesideValues(path, read.values)) &&
    !(await isOpened(extra, run)) &&
    !(await isForeign(extra, read, run))
  );
}

/** A file of a chart that may be for one environment among several, and that only a render can show to be read. */
export async function mayBeSpare(path: string, read: Inputs, run: Run): Promise<boolean> {
  const extra = extraIn(path, read);
  if (!extra || (await isSpareValues(path, read, run)) || (await isForeign(extra, read, run))) return false;
  return (DATA.test(path) && !isHidden(extra.chart, path)) || isOpened(extra, run);
}

/** A file that lies in a chart, and that neither Helm itself nor a release names. */
interface Extra {
  readonly chart: string;
  readonly inner: string;
}

function extraIn(path: string, read: Inputs): Extra | undefined {
  const chart = read.chartAround(path);
  if (chart === undefined || read.readsBesidesCharts(path)) return undefined;
  const inner = slashedPath(chart, path);
  return CHARTS_OWN.test(inner) ? undefined : { chart, inner };
}

/** Another tool's settings, kept in the chart's folder. With `values` in its name, it may be for another chart. */
async function isForeign({ chart, inner }: Extra, read: Inputs, { trees }: Run): Promise<boolean> {
  if (!DATA.test(inner) || /values/i.test(inner)) return false;
  const values = [join(chart, 'values.yaml'), ...read.values].filter((path) => isWithin(chart, path));
  for (const tree of [trees.head, trees.base ?? trees.head])
    if (await couldUse(tree, chart, join(chart, inner), values)) return false;
  return true;
}

/** Whether a template gives `.Files` a path that starts with the same word. */
async function isOpened({ chart, inner }: Extra, { trees: { head } }: Run): Promise<boolean> {
  const [word] = inner.split(/[-_./]/);
  for (const template of word ? await head.walk(join(chart, 'templates')) : []) {
    if ((await head.follow(template))?.type !== 'file') continue;
    const lines = Buffer.from(await head.read(template))
      .toString()
      .split('\n');
    if (lines.some((line) => line.includes('.Files') && line.includes(`"${word}`))) return true;
  }
  return false;
}
