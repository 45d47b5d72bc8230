// Kustomize inflates `helmCharts` by running Helm. Here it finds every chart already in its place, fetched under the
// rule of trust, and its Helm is a script that only lets a plain `helm template` through.
import { writeFileSync } from 'node:fs';
import { apiNames, capabilitiesOf, plainVersion } from '../../../shared/tools/helm/capabilities.ts';
import { CannotRender } from '../../system/files/cannot-render.ts';
import { ChartCopy } from '../helm/chart-copy.ts';
import { exportFetched } from '../helm/export-chart.ts';
import { fetchChart } from '../helm/fetch-chart.ts';
import { isVolatile } from '../helm/probe-template.ts';
import type { RenderContext } from '../renderer.ts';
import type { Sandbox } from '../sandbox.ts';
import type { InflatedChart } from './helm-charts.ts';

export interface Inflation {
  readonly flags: readonly string[];
  /** Whether two builds may differ. */
  readonly isVolatile: boolean;
}

/** Refuses a URL, a path out of the sandbox, and each flag that Kustomize does not pass of its own accord. */
const GUARD = `#!/bin/sh
[ "$1" = version ] && exec helm version --short
[ "$1" = template ] || { echo "only the charts in a local kustomization's helmCharts are fetched" >&2; exit 1; }
for each; do
  case $each in
    -f|--generate-name|--namespace|--name-template|--api-versions|--kube-version) continue ;;
    --include-crds|--skip-tests|--no-hooks|--debug|--devel) continue ;;
    -*|*://*|*,*|*../*) ;;
    "\${0%/*}"/*) continue ;;
    /*) ;;
    *) continue ;;
  esac
  echo "helmCharts gives Helm an argument that is not allowed" >&2
  exit 1
done
`;

/** Puts the charts that the repository lacks into the sandbox. `hasRemotes`: a base that was not seen may have more. */
export async function prepareInflation(
  sandbox: Sandbox,
  { charts, hasRemotes }: { readonly charts: readonly InflatedChart[]; readonly hasRemotes: boolean },
  context: RenderContext,
): Promise<Inflation> {
  const { tree } = context;
  const copies: ChartCopy[] = [];
  for (const { file, folder, remote } of charts) {
    const isLocal = (await tree.follow(folder))?.type === 'folder';
    if (remote && !isLocal) exportFetched(await fetchChart(remote, context, file), sandbox.pathOf(folder));
    if (remote || isLocal) copies.push(await ChartCopy.of(sandbox.pathOf(folder)));
  }
  const [first] = charts;
  if (first && !(await sandbox.run('helm', ['version']))) {
    throw new CannotRender('the chart needs helm, which is not installed', tree.nameOf(first.file));
  }
  const mayFetchSchema = hasRemotes || copies.some((copy) => copy.hasOutwardSchema());
  const command = sandbox.scratch('helm');
  writeFileSync(command, `${GUARD}exec helm "$@"${mayFetchSchema ? ' --skip-schema-validation' : ''}\n`, {
    mode: 0o700,
  });
  return {
    flags: ['--enable-helm', `--helm-command=${command}`, ...(await capabilityFlags(context))],
    isVolatile: copies.some((copy) => copy.texts().some(isVolatile)),
  };
}

/** Argo CD tells Kustomize the cluster's version and APIs. By itself, Kustomize leaves Helm to guess. */
async function capabilityFlags({ live }: RenderContext): Promise<string[]> {
  if (!live) return [];
  const server = await capabilitiesOf(live);
  return [
    `--helm-kube-version=${plainVersion(server)}`,
    ...apiNames(server.apis).map((name) => `--helm-api-versions=${name}`),
  ];
}
