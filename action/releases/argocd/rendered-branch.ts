// CI may render a folder of this branch, and commit the result to another that Argo CD follows.
import { join, posix } from 'node:path';
import { isThisRepository, relationOf, repositoryKey } from '../../../shared/release/origin.ts';
import { type JsonObject, stringIn } from '../../../shared/value/json.ts';
import type { RenderedBranch } from '../../config/config.ts';
import { KUSTOMIZATION_FILES } from '../../render/kustomize/overlay.ts';
import { slashedPath } from '../../system/files/path-pattern.ts';
import type { ControllerContext } from '../controller.ts';
import { addressOf } from './source-context.ts';

/** The rule for a source's branch and path, with the folder that becomes that very path. */
export function renderedBranchOf(
  source: JsonObject,
  { config, origin }: ControllerContext,
): RenderedBranch | undefined {
  if (config.renderedBranches.length === 0 || source.chart || (source.ref && !source.path)) return undefined;
  const [url, revision = ''] = [addressOf(source), stringIn(source, 'targetRevision')];
  if (relationOf(origin, { url, revision }) === 'branch') return undefined;
  const wanted = posix.join('/', stringIn(source, 'path') ?? '');
  const fitting = config.renderedBranches.flatMap((rule) => {
    const { repository, branch, path, folder } = rule;
    const isThere = repository ? repositoryKey(repository) === repositoryKey(url) : isThisRepository(origin, url);
    const inner = posix.relative(posix.join('/', path), wanted);
    const fits = isThere && branch === revision.replace(/^refs\/heads\//, '') && inner.split('/')[0] !== '..';
    return fits ? [{ rule: { ...rule, folder: join(folder, inner) }, distance: inner.length }] : [];
  });
  return fitting.sort((a, b) => a.distance - b.distance)[0]?.rule;
}

/** The source as if it named the folder on this branch. Its `directory` is for CI's output, which a tool's folder is not yet. */
export async function sourceBeforeCi(
  { directory, ...source }: JsonObject,
  { folder, values }: RenderedBranch,
  { root, tree, config }: ControllerContext,
): Promise<JsonObject> {
  const path = slashedPath(root, folder) || '.';
  if (values.length > 0) return { path, helm: { valueFiles: values.map((file) => `/${slashedPath(root, file)}`) } };
  const markers = await Promise.all([...KUSTOMIZATION_FILES, 'Chart.yaml'].map((name) => tree.has(join(folder, name))));
  const isRendered = markers.includes(true) || config.renderers.some(({ paths }) => paths.covers(folder));
  return { ...source, ...(directory && !isRendered && { directory }), path };
}
