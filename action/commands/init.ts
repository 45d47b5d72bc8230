import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { describeRelease } from '../../shared/release/release.ts';
import type { ReleaseId } from '../../shared/release/report/report.ts';
import type { Json } from '../../shared/value/json.ts';
import { stringifyYaml } from '../../shared/value/yaml/write.ts';
import { withLiveSources } from '../cluster/live/sources.ts';
import { CONFIG_FILE } from '../config/load-config.ts';
import { discover } from '../releases/discover.ts';
import { CONTROLLERS } from '../releases/live-objects.ts';
import { findOrigin } from '../system/git/origin.ts';
import { inWorkspace } from '../system/git/workspace.ts';
import { findDeclaration } from './init/gitops.ts';
import { type Guess, type Guesses, guessTargets } from './init/guess-targets.ts';
import {
  acceptWorkflow,
  checkWorkflow,
  driftWorkflow,
  recheckWorkflow,
  verifyWorkflow,
  type WorkflowSettings,
} from './init/workflows.ts';

export interface InitOptions extends WorkflowSettings {
  readonly cwd: string;
  /** For targets whose cluster the repository does not tell. */
  readonly cluster: string;
  /** With `server`, lets the Worker's mirrors say whether Argo CD or Flux deploys the repository. */
  readonly token?: string;
  readonly onNote?: (text: string) => void;
}

export interface InitResult extends Guesses {
  /** An object that shows that Argo CD or Flux deploys the repository, and where it is. No configuration is then needed. */
  readonly declaration?: string;
  readonly files: { readonly path: string; readonly isWritten: boolean }[];
}

/** Writes the workflows and, unless the cluster says what it deploys, the configuration at the top of the repository, overwriting nothing. */
export function init(options: InitOptions): Promise<InitResult> {
  return inWorkspace({ cwd: options.cwd, paths: [] }, async ({ root, head, isRepository }) => {
    const visible = (await head.walk(root)).filter((file) => !/(?:^|[/\\])\./.test(relative(root, file)));
    const kinds = CONTROLLERS.map(({ kind }) => kind);
    const inFile = await findDeclaration(head, visible, kinds);
    const declaration = inFile ? `${inFile.kind} in ${inFile.file}` : await findLiveRelease(options);
    const { targets: guesses, problems } = declaration
      ? { targets: [], problems: [] }
      : await guessTargets(head, root, visible);
    const targets = guesses.map((guess) => ({ ...guess, clusters: guess.clusters ?? [options.cluster] }));
    const origin = isRepository ? await findOrigin(root, {}) : undefined;
    const texts = {
      ...(!declaration && { [CONFIG_FILE]: configText(targets, options.cluster) }),
      '.github/workflows/fieldgate.yml': checkWorkflow(options),
      '.github/workflows/fieldgate-recheck.yml': recheckWorkflow(options),
      '.github/workflows/fieldgate-accept.yml': acceptWorkflow(options),
      '.github/workflows/fieldgate-verify.yml': verifyWorkflow(options, origin?.defaultBranch),
      '.github/workflows/fieldgate-drift.yml': driftWorkflow(options),
    };
    const files = Object.entries(texts).map(([path, text]) => ({ path, isWritten: writeNew(join(root, path), text) }));
    return { declaration, targets, problems, files };
  });
}

/** Applications are often kept in another repository, and a guessed target would be used in their place. */
async function findLiveRelease({ cwd, server, token, onNote }: InitOptions): Promise<string | undefined> {
  if (!server || !token) return undefined;
  const found: ReleaseId[] = [];
  const selection = {
    cwd,
    server,
    paths: [],
    onlyDeclared: true,
    onLiveRelease: (id: ReleaseId) => void found.push(id),
  };
  try {
    await withLiveSources({ cwd, server, token }, (sources) => discover(selection, sources));
  } catch (error) {
    onNote?.(`the Worker did not tell whether Argo CD or Flux deploys this repository: ${(error as Error).message}`);
  }
  return found[0] && `${describeRelease(found[0])} in the Worker`;
}

function configText(targets: readonly Guess[], cluster: string): string {
  const header =
    "# Which manifests go to which cluster, and how. A check follows the base commit's copy of this file.\n";
  if (targets.length === 0) return header + stringifyYaml({ clusters: [cluster] });
  const entries = targets.map(({ paths, clusters, remark, ...rest }) => {
    const settings = Object.entries({ paths, clusters, ...rest }).filter(([, value]) => value !== undefined);
    return (remark ? `# ${remark}\n` : '') + stringifyYaml([Object.fromEntries(settings) as Json]);
  });
  return `${header}targets:\n${entries.join('').replace(/^(?=.)/gm, '  ')}`;
}

function writeNew(path: string, text: string): boolean {
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(path, text, { flag: 'wx' });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  }
}
