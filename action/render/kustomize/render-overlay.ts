import { basename } from 'node:path';
import type { ManifestFile } from '../../../shared/release/manifest/read-manifests.ts';
import { markUnsettled } from '../../../shared/release/manifest/unsettled.ts';
import { stringifyJson } from '../../../shared/value/json-text.ts';
import { parseYaml, YamlSyntaxError } from '../../../shared/value/yaml/read.ts';
import { splitDocuments } from '../../../shared/value/yaml/stream.ts';
import { CannotRun } from '../../system/cannot-run.ts';
import { CannotRender } from '../../system/files/cannot-render.ts';
import type { Tree } from '../../system/files/tree.ts';
import { mentionsSecret, redact, valueText } from '../redact.ts';
import { readRendered, refuseEmpty } from '../rendered.ts';
import type { RenderContext } from '../renderer.ts';
import { inSandbox, writeWithFolders } from '../sandbox.ts';
import { BuildQueue } from './build-queue.ts';
import { joinable } from './joint-build.ts';
import { isFullySeen, type Overlay, readOverlay, remotesInPlugins } from './overlay.ts';
import { LOAD_ANY_FILE, runKustomize } from './run-kustomize.ts';

/** How a deployer calls Kustomize. */
export interface BuildFlags {
  /** `--load-restrictor=LoadRestrictionsNone`. */
  readonly loadsAnyFile?: boolean;
  /** `--enable-helm`. */
  readonly enablesHelm?: boolean;
  /** The deployer may run ksops. */
  readonly takesKsops?: boolean;
  /** A build without objects is no error. */
  readonly mayBeEmpty?: boolean;
  /** It may share a process with others, which can spell its objects' origins in another way. */
  readonly mayJoin?: boolean;
}

/** Builds an overlay with the real Kustomize. Plug-ins and functions stay off, as by default. */
export async function renderOverlay(overlay: Overlay, how: BuildFlags, context: RenderContext): Promise<ManifestFile> {
  if (overlay.error) throw overlay.error;
  const { tree, trust, parsed, once } = context;
  const { loadsAnyFile, enablesHelm, takesKsops, mayBeEmpty, mayJoin } = how;
  const member = mayJoin && (await joinable(tree, overlay));
  const joined = member && (await once('builds', () => new BuildQueue()).build(member, context));
  if (joined) return joined;

  const hosts: string[] = [];
  for (const remote of overlay.remotes) {
    const namedIn = (await isWritten(remote, overlay, tree)) ? tree : undefined;
    hosts.push(await trust.requireBase(remote.url, tree.nameOf(remote.file), namedIn));
  }
  const mustLift = loadsAnyFile && overlay.reachesUp;
  const mayLift = isFullySeen(overlay);
  const flags = mustLift && mayLift ? [LOAD_ANY_FILE] : [];
  const file = tree.nameOf(overlay.file);

  return inSandbox(tree, overlay.file, async (sandbox) => {
    const build = async (folder: string): Promise<string> => {
      const result = await runKustomize(sandbox, [sandbox.pathOf(folder), ...flags], hosts);
      if (!result) throw new CannotRun(`${file} needs kustomize or kubectl, and neither is installed`);
      if (result.status === 0) return result.stdout;
      const problem = `kustomize failed: ${await withoutSecrets(causeIn(sandbox.explain(result)), overlay, tree)}`;
      if (enablesHelm && problem.includes('must specify --enable-helm')) throw new CannotRender(problem, file);
      if (mustLift && !mayLift && problem.includes('is not in or below')) throw new CannotRender(problem, file);
      // A fetch can fail by chance, which must not pass for a base that is broken.
      throw hosts.length > 0 ? new CannotRun(`${file}: ${problem}`) : tree.error(overlay.file, problem);
    };
    for (const input of overlay.inputs) if (await tree.has(input)) await sandbox.copy(input);
    if (overlay.edited) writeWithFolders(sandbox.pathOf(overlay.file), stringifyJson(overlay.edited));
    const ksops =
      takesKsops && overlay.ksops.length > 0
        ? await (await import('./ksops.ts')).replaceKsops(overlay.ksops, tree, sandbox)
        : undefined;
    for (const folder of overlay.builtPlugins) {
      for (const url of remotesInPlugins(await build(folder))) hosts.push(await trust.requireBase(url, file));
    }
    const charts = { charts: overlay.charts, hasRemotes: hosts.length > 0 };
    const inflation =
      enablesHelm && overlay.charts.length > 0
        ? await (await import('./inflation.ts')).prepareInflation(sandbox, charts, context)
        : undefined;
    flags.push(...(inflation?.flags ?? []));
    const read = async (): Promise<ManifestFile> => readRendered([{ text: await build(overlay.path), file }], parsed);
    let rendered = await read();
    if (inflation?.isVolatile) {
      const why = { reason: 'a chart gives a random value or the time' };
      rendered = { ...rendered, manifests: markUnsettled(rendered.manifests, (await read()).manifests, why) };
    }
    if (ksops?.vary) {
      ksops.vary();
      const why = { reason: 'it ends in a hash of values that ksops decrypts', isStable: true };
      rendered = { ...rendered, manifests: markUnsettled(rendered.manifests, (await read()).manifests, why) };
    }
    if (ksops) rendered = { ...rendered, encrypted: [...(rendered.encrypted ?? []), ...ksops.nameless] };
    return mayBeEmpty ? rendered : refuseEmpty(rendered, file);
  });
}

/** Git's failure comes last, after each folder on the way and each attempt to read the base as a file. */
function causeIn(message: string): string {
  return message.slice(Math.max(message.search(/failed to run '\S*git fetch /), 0));
}

/** Whether a file names a remote base, and not only a deployer's edit of it, which the change may have made. */
async function isWritten({ url, file }: Overlay['remotes'][number], overlay: Overlay, tree: Tree): Promise<boolean> {
  if (file !== overlay.file || !overlay.edited) return true;
  return (await readOverlay(tree, file)).remotes.some((each) => each.url === url);
}

/** Throws our own error for a file of broken YAML: Kustomize counts lines from the document's start, and may quote them. */
async function withoutSecrets(message: string, overlay: Overlay, tree: Tree): Promise<string> {
  const sensitive = [...overlay.secretLiterals];
  const isValues = (file: string): boolean =>
    overlay.charts.some(
      (chart) => file === chart.file || chart.valuesFiles.some((name) => basename(name) === basename(file)),
    );
  for (const file of overlay.inputs) {
    if (!(await tree.has(file))) continue;
    const text = new TextDecoder().decode(await tree.read(file));
    if (overlay.secretFiles.includes(file)) sensitive.push(text);
    else sensitive.push(...(isValues(file) ? [text] : text.split(/^---$/m).filter(mentionsSecret)).map(valueText));
    if (/\.ya?ml$/i.test(file) && message.includes(basename(file))) refuseBrokenYaml(text, tree, file);
  }
  const isSlip = (path: string): boolean => overlay.secretLiterals.some((text) => path.endsWith(text));
  const slips = await Promise.all(
    overlay.secretFiles.filter(isSlip).map(async (path) => (await tree.has(path)) || path),
  );
  const files = [...overlay.inputs, ...overlay.bases].filter((path) => !slips.includes(path));
  // A kustomization that patches a Secret may also name a remote base, and a failed fetch must say which.
  const addresses = overlay.remotes.flatMap(({ url }) => /^[^?@]+(?=\?|$)/.exec(url) ?? []);
  const withoutAddresses = (text: string): string => addresses.reduce((rest, each) => rest.replaceAll(each, ''), text);
  return redact(message, sensitive.map(withoutAddresses), [...files, ...addresses.flatMap((each) => each.split(':'))]);
}

function refuseBrokenYaml(text: string, tree: Tree, file: string): void {
  try {
    for (const document of splitDocuments(text)) parseYaml(document.text, document.line);
  } catch (error) {
    throw error instanceof YamlSyntaxError ? tree.error(file, error.problem, error.line) : error;
  }
}
