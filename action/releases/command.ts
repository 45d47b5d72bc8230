// What Argo CD's plug-ins and targets share when one of the configuration's `renderers` makes their manifests.
import { resolve } from 'node:path';
import type { LiveSource } from '../../shared/release/live/live-source.ts';
import type { ManifestFile } from '../../shared/release/manifest/read-manifests.ts';
import { apiNames, capabilitiesOf, plainVersion } from '../../shared/tools/helm/capabilities.ts';
import { type CommandPlace, type CommandRule, readCommand } from '../render/command/command.ts';
import type { Inputs } from '../render/inputs.ts';
import type { Tree } from '../system/files/tree.ts';
import type { Run } from './run.ts';

type Variables = Readonly<Record<string, string>>;

/** `variables` gets those that describe the cluster, and gives all. */
export type CommandRender = (
  tree: Tree,
  live: LiveSource | undefined,
  variables: (ofCluster: Variables) => Variables,
) => Promise<ManifestFile>;

export function commandRender(
  rule: CommandRule,
  place: Omit<CommandPlace, 'withheld'> & { readonly mayBeEmpty?: boolean },
  inputs: Inputs,
  run: Run,
): CommandRender {
  const { selection, config } = run;
  const own = [config.path, selection.live, selection.kubeconfig];
  const withheld = own.map((path) => path && resolve(selection.cwd, path));
  const command = readCommand(rule, { ...place, withheld }, inputs, run);
  return async (tree, live, variables) => {
    const { runCommand } = await import('../render/command/run-command.ts');
    const how = { mayRun: selection.commands !== false, mayBeEmpty: place.mayBeEmpty };
    return runCommand(command, { ...how, variables: variables(await clusterVariables(live)) }, { ...run, tree });
  };
}

async function clusterVariables(live: LiveSource | undefined): Promise<Variables> {
  if (!live) return {};
  const server = await capabilitiesOf(live);
  return { KUBE_VERSION: plainVersion(server).replace(/^v/, ''), KUBE_API_VERSIONS: apiNames(server.apis).join() };
}
