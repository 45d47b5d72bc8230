// One symbolic link that is absolute or leaves the repository makes the repo server refuse every source in that repository.
import { dirname, isAbsolute, join } from 'node:path';
import type { Application } from '../../../shared/tools/argocd/application.ts';
import type { Installation } from '../../../shared/tools/argocd/installation.ts';
import { stringIn } from '../../../shared/value/json.ts';
import { isWithin } from '../../system/files/path-pattern.ts';
import type { Tree } from '../../system/files/tree.ts';
import { gitOutput } from '../../system/git/repository.ts';
import type { ControllerContext } from '../controller.ts';
import type { RemoteTree } from '../remote-tree.ts';
import { type Flag, valuesOnWorkloads } from './flags.ts';
import { commandParameter } from './installation.ts';

const ALLOWED: Flag = {
  key: 'reposerver.allow.oob.symlinks',
  name: 'allow-oob-symlinks',
  variable: 'ARGOCD_REPO_SERVER_ALLOW_OUT_OF_BOUNDS_SYMLINKS',
};

type Context = ControllerContext & { readonly installation: Installation };

/** The links of this repository that stop an Application: those on this side of the change, and those on either. */
export async function stoppingLinks(
  { object }: Application,
  context: Context,
): Promise<{ here: string[]; all: string[] }> {
  const { head, base } = await context.once('argocd links', () => linksOfChange(context));
  // An Application that works in spite of one shows that they are allowed.
  const works = base.length > 0 && /^(?:Synced|OutOfSync)$/.test(stringIn(object, 'status', 'sync', 'status') ?? '');
  const isHarmless = head.length + base.length === 0 || works || (await areAllowed(context));
  return isHarmless ? { here: [], all: [] } : { here: context.side === 'base' ? base : head, all: [...head, ...base] };
}

/** Throws ManifestError if a link stops the sources of another repository or revision. */
export async function refuseLinksIn({ root, tree, commit }: RemoteTree, context: Context): Promise<void> {
  const links = await context.once(`argocd links ${root} ${commit}`, async () => {
    const listing = await gitOutput(root, ['ls-tree', '-r', '-z', commit]);
    const paths = [...listing.matchAll(/(?<=^|\0)120000 [^\t]*\t([^\0]*)/g)].map(([, path = '']) => join(root, path));
    return outOfBounds(paths, root, tree);
  });
  if (links.length > 0 && !(await areAllowed(context))) refuseLinks(links, tree);
}

export function refuseLinks([link]: readonly string[], tree: Tree): void {
  if (link === undefined) return;
  const problem = `${tree.nameOf(link)} is an out-of-bounds symbolic link, so Argo CD renders nothing from its repository`;
  throw tree.error(link, problem);
}

async function areAllowed(context: Context): Promise<boolean> {
  const parameter = await commandParameter(ALLOWED.key, context.installation, context);
  return parameter === 'true' || (await valuesOnWorkloads(ALLOWED, context.installation, context)).includes('true');
}

/** A link is tracked or changed, so no tree is walked. Without a base, no link is on trial. */
async function linksOfChange({ root, trees, workspace, diff }: Context): Promise<Record<'head' | 'base', string[]>> {
  const [index, changed] = await Promise.all([workspace.base?.index, diff]);
  const paths = [...new Set([...(index?.links ?? []), ...(changed?.paths ?? [])])];
  const [head = [], base = []] = await Promise.all(
    [trees.head, trees.base].map(async (tree) => (tree ? outOfBounds(paths, root, tree) : [])),
  );
  return { head, base };
}

/** A link that leaves the repository and comes back counts too. */
async function outOfBounds(paths: readonly string[], root: string, tree: Tree): Promise<string[]> {
  const found = paths.map(async (path) => {
    const target = await tree.linkTarget(path);
    const leaves = (_: string, at: number, steps: string[]): boolean =>
      !isWithin(root, join(dirname(path), ...steps.slice(0, at + 1)));
    return target !== undefined && (isAbsolute(target) || target.split('/').some(leaves)) ? [path] : [];
  });
  return (await Promise.all(found)).flat();
}
