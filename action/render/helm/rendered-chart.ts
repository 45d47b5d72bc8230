import type { RenderedChart } from '../../../shared/release/rendered-chart.ts';
import { apiNames, capabilitiesOf, plainVersion } from '../../../shared/tools/helm/capabilities.ts';
import type { JsonObject } from '../../../shared/value/json.ts';
import { layered } from '../../../shared/value/layered.ts';
import { stringifyYaml } from '../../../shared/value/yaml/write.ts';
import { CannotRun } from '../../system/cannot-run.ts';
import { inSandbox, writeWithFolders } from '../sandbox.ts';
import type { PreparedChart } from './prepared-chart.ts';
import { atAnotherTime } from './probe-template.ts';
import { type Mentions, mentionsIn, mentionsOf } from './value-mentions.ts';

/** It outlasts the render's sandbox, so each question to Helm gets a new one. */
export function renderedChart(prepared: PreparedChart): RenderedChart {
  const { copy, values } = prepared;
  let mentions: Mentions[] | undefined;
  let usual: Promise<(string[] | undefined)[]> | undefined;
  const charts = (): Mentions[] => (mentions ??= mentionsIn(copy.files()));
  return {
    title: () => `${charts()[0]?.name} ${charts()[0]?.version}`.trim(),
    texts: () => copy.texts(),
    defaults() {
      const [own, ...subcharts] = charts();
      return layered(Object.fromEntries(subcharts.map(({ name, defaults }) => [name, defaults])), own?.defaults ?? {});
    },
    values: () => values.merged(),
    mentionsOf: (keys) => mentionsOf(keys, charts()),
    async differsWith(other) {
      // A second render shows the lines that hold a random value.
      usual ??= Promise.all([linesWith(values.merged(), prepared), linesWith(values.merged(), prepared)]);
      const [first, second] = await usual;
      if (!first || first.length !== second?.length) return undefined;
      const lines = await linesWith(other, prepared);
      return lines?.length !== first.length || first.some((line, at) => line === second[at] && line !== lines[at]);
    },
  };
}

/** Undefined if the chart refuses the values. */
async function linesWith(values: JsonObject, { request, context, copy }: PreparedChart): Promise<string[] | undefined> {
  const server = context.live && (await capabilitiesOf(context.live));
  const kubeVersion = request.kubeVersion ?? (server && plainVersion(server));
  const result = await inSandbox(context.tree, undefined, (sandbox) => {
    writeWithFolders(sandbox.scratch('values.yaml'), stringifyYaml(values));
    const flags = [
      `--namespace=${request.namespace}`,
      `--values=${sandbox.scratch('values.yaml')}`,
      '--skip-schema-validation',
      ...(kubeVersion ? [`--kube-version=${kubeVersion}`] : []),
      ...[...apiNames(server?.apis ?? []), ...(request.apiVersions ?? [])].map((name) => `--api-versions=${name}`),
    ];
    const folder = copy.rewrite(sandbox.scratch('chart'), atAnotherTime);
    return sandbox.run('helm', ['template', ...flags, '--', request.name, folder]);
  }).catch((error: unknown) => (error instanceof CannotRun ? undefined : Promise.reject(error)));
  return result?.status === 0 ? result.stdout.split('\n') : undefined;
}
