import { chmodSync, mkdirSync, statSync, utimesSync } from 'node:fs';
import { ManifestError, type ManifestFile } from '../../../shared/release/manifest/read-manifests.ts';
import { withPlaceholdersMarked } from '../../../shared/tools/argocd/placeholders.ts';
import { CannotRun } from '../../system/cannot-run.ts';
import { CannotRender, NotRunHere } from '../../system/files/cannot-render.ts';
import { isWithin } from '../../system/files/path-pattern.ts';
import type { Tree } from '../../system/files/tree.ts';
import { redact, valueText } from '../redact.ts';
import { readRendered, refuseEmpty } from '../rendered.ts';
import type { RenderContext } from '../renderer.ts';
import { inSandbox, type Sandbox, writeWithFolders } from '../sandbox.ts';
import type { Command } from './command.ts';

export interface CommandRun {
  readonly variables: Readonly<Record<string, string>>;
  readonly mayRun: boolean;
  readonly mayBeEmpty?: boolean;
}

const LAST_WORDS = 1000;

/**
 * Runs a command on a copy of its files, and reads the manifests that it prints. It has no logins here, so its failure does
 * not show that the deployment's would fail too.
 */
export async function runCommand(command: Command, how: CommandRun, context: RenderContext): Promise<ManifestFile> {
  const { tree, parsed } = context;
  const { rule, folder, opened } = command;
  const [program = '', ...args] = rule.command;
  const name = tree.nameOf(folder);
  if (!how.mayRun) {
    opened.isUnknown = true;
    throw new NotRunHere('its command is not run here: none is run for a fork, nor in a recheck', name);
  }
  if (Object.entries(how.variables).flat().join().includes('\0'))
    throw new ManifestError('a variable of its command holds a zero byte', name);

  return inSandbox(tree, folder, async (sandbox) => {
    const files = await copyFiles(command, tree, sandbox);
    const result = await sandbox.run(program, args, 'any', how.variables, sandbox.pathOf(folder));
    if (!result) throw new CannotRun(`${name}: the command ${program}, or one that it calls, is not installed`);
    const isOpened = (file: string): boolean =>
      statSync(sandbox.pathOf(file), { throwIfNoEntry: false })?.atimeMs !== 0;
    const read = files.filter((file) => isWithin(folder, file) || isOpened(file));
    for (const file of read) opened.files.add(file);
    if (result.status !== 0) {
      const texts = await Promise.all(
        read.map(async (file) => valueText(Buffer.from(await tree.read(file)).toString())),
      );
      const why = redact(sandbox.explain(result), texts, files).slice(-LAST_WORDS);
      throw new CannotRender(`${program} failed with status ${result.status}: ${why}`, name);
    }
    try {
      const rendered = readRendered([{ text: result.stdout, file: name }], parsed);
      if (!how.mayBeEmpty) refuseEmpty(rendered, name);
      return { ...rendered, manifests: rendered.manifests.map(withPlaceholdersMarked) };
    } catch (error) {
      throw error instanceof ManifestError ? new CannotRender(error.problem, name) : error;
    }
  });
}

/** Each copy's time of last access is set to zero, so that it shows which were opened. */
async function copyFiles({ folder, tops, gets }: Command, tree: Tree, sandbox: Sandbox): Promise<string[]> {
  const copied = new Set<string>();
  mkdirSync(sandbox.pathOf(folder), { recursive: true });
  for (const top of tops) {
    for (const file of await tree.walk(top)) {
      if (copied.has(file) || !gets(file)) continue;
      // A broken link or a missing submodule elsewhere in the repository is no fault of this release.
      if (!isWithin(folder, file) && (await tree.follow(file))?.type !== 'file') continue;
      const [content, copy] = [await tree.read(file), sandbox.pathOf(file)];
      writeWithFolders(copy, content);
      chmodSync(copy, 0o700);
      utimesSync(copy, 0, new Date());
      copied.add(file);
    }
  }
  return [...copied];
}
