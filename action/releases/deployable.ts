// Which files a tool could deploy, judged without a release that reads them.
import { basename, dirname, join, relative, sep } from 'node:path';
import type { Manifest } from '../../shared/release/manifest/manifest.ts';
import { stringIn } from '../../shared/value/json.ts';
import type { Inputs } from '../render/inputs.ts';
import type { Run } from './run.ts';

/** What a step before the deployment may turn into manifests, or into their values. */
export const MAY_BECOME_MANIFESTS =
  /\.(?:ya?ml|json)(?:\.\w+)?$|\.(?:jsonnet|libsonnet|cue|k|pkl|dhall|star|nix|tpl|tmpl|gotmpl|j2|erb|env)$/i;
const FOR_PEOPLE = /\.(?:md|rst|adoc|txt|png|jpe?g|gif|svg|pdf)$|^[A-Z_]+$/;
/** Programs that have hardly any other use than to make manifests. */
const MAKES_MANIFESTS = /\.(?:jsonnet|libsonnet|gotmpl)$|^helmfile\b.*\.ya?ml$/;
const DATA = /\.(?:ya?ml|json)$/i;
/** What Helm reads, and the values that only a chart's tests use. */
const CHARTS_OWN = /^(?:templates|crds|charts|ci|tests)\/|^(?:Chart|values|requirements)\.(?:yaml|schema\.json)$/;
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
  if (!DATA.test(path) || isHidden(root, path)) return false;
  return /values/i.test(relative(root, path)) || (dirname(path) !== root && isBesideValues(path, read));
}

/** Another environment's values lie at a path that differs in one step. */
function isBesideValues(path: string, { values }: Inputs): boolean {
  const steps = path.split(sep);
  return [...values]
    .map((other) => other.split(sep))
    .some((other) => other.length === steps.length && other.filter((step, at) => step !== steps[at]).length === 1);
}

/** A file of values in a chart that no release names. The chart is rendered for it, but Helm does not read it. */
export async function isSpareValues(path: string, read: Inputs, { trees }: Run): Promise<boolean> {
  const chart = DATA.test(path) ? read.chartAround(path) : undefined;
  if (chart === undefined || read.readsBesidesCharts(path)) return false;
  const inner = relative(chart, path).replaceAll(sep, '/');
  if (CHARTS_OWN.test(inner) || !(/values/i.test(inner) || isBesideValues(path, read))) return false;
  // A template can read any file of its chart.
  const stem = inner.split(/[-_./]/)[0] ?? '';
  for (const template of await trees.head.walk(join(chart, 'templates'))) {
    const text =
      (await trees.head.follow(template))?.type === 'file' ? Buffer.from(await trees.head.read(template)) : '';
    if (
      String(text)
        .match(/\.Files\b.*/g)
        ?.some((line) => line.includes(`"${stem}`))
    )
      return false;
  }
  return true;
}
