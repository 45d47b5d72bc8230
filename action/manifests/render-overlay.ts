import { basename } from 'node:path';
import type { ManifestFile } from '../../shared/manifest/read-manifests.ts';
import { splitDocuments } from '../../shared/manifest/documents.ts';
import { parseYaml, YamlSyntaxError } from '../../shared/value/yaml-read.ts';
import { CannotRun } from '../cannot-run.ts';
import type { Overlay } from './overlay.ts';
import { mentionsSecret, redact, valueText } from './redact.ts';
import { allowedHost } from './remote-sources.ts';
import { readRendered } from './rendered.ts';
import { inSandbox } from './sandbox.ts';
import type { RenderSettings } from './read-unit.ts';
import type { Tree } from './tree.ts';

/** Builds an overlay with the real Kustomize. Plug-ins, functions and its Helm generator stay off, as by default. */
export async function renderOverlay(tree: Tree, overlay: Overlay, settings: RenderSettings): Promise<ManifestFile> {
  if (overlay.error) throw overlay.error;
  const hosts = overlay.remotes.map(({ url, file }) => allowedHost(url, settings.remoteSources, tree, file));
  // Lifting the restriction is safe only while every file that the build can name has been seen.
  const isFullySeen = !overlay.buildsTransformers && hosts.length === 0;
  const reachesUp = settings.options.deployer === 'flux' && overlay.reachesUp && isFullySeen;

  return inSandbox(tree, async (sandbox) => {
    const files: string[] = [];
    for (const input of overlay.inputs) if (await tree.has(input)) files.push(input);
    for (const file of files) await sandbox.copy(file);
    const args = [sandbox.pathOf(overlay.path), ...(reachesUp ? ['--load-restrictor=LoadRestrictionsNone'] : [])];
    const result =
      (await sandbox.run('kustomize', ['build', ...args], hosts)) ??
      (await sandbox.run('kubectl', ['kustomize', ...args], hosts));
    if (!result)
      throw new CannotRun(`${tree.nameOf(overlay.file)} needs kustomize or kubectl, and neither is installed`);
    if (result.status === 0)
      return readRendered(
        [{ text: result.stdout, file: tree.nameOf(overlay.file) }],
        tree.nameOf(overlay.file),
        settings.parsed,
      );

    const why = sandbox.explain(result);
    const sensitive = [...overlay.secretLiterals];
    for (const file of files) {
      const text = new TextDecoder().decode(await tree.read(file));
      if (overlay.secretFiles.includes(file)) sensitive.push(text);
      else if (mentionsSecret(text)) sensitive.push(valueText(text));
      if (/\.ya?ml$/i.test(file) && why.includes(basename(file))) refuseBrokenYaml(text, tree, file);
    }
    throw tree.error(overlay.file, `kustomize failed: ${redact(why, sensitive)}`);
  });
}

/** Kustomize counts lines from the document's start, and may quote them. */
function refuseBrokenYaml(text: string, tree: Tree, file: string): void {
  try {
    for (const document of splitDocuments(text)) parseYaml(document.text, document.line);
  } catch (error) {
    throw error instanceof YamlSyntaxError ? tree.error(file, error.problem, error.line) : error;
  }
}
