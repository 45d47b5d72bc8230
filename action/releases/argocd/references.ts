// The rules by which the repo server checks out the sources that a chart names as `$ref`.
import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import type { HelmSource } from '../../../shared/tools/argocd/source.ts';
import { type JsonObject, objectsIn, stringIn } from '../../../shared/value/json.ts';
import { resolveCommit } from '../../system/git/repository.ts';
import { refuseLinksIn } from './links.ts';
import { addressOf, isHome, type SourceContext } from './source-context.ts';

/** Throws ManifestError where it would refuse. It holds one checkout of each repository at a time. */
export async function checkReferences(chart: JsonObject, helm: HelmSource, context: SourceContext): Promise<void> {
  const sources = objectsIn(context.application.object, 'spec', 'sources');
  const names = [...helm.valueFiles, ...helm.setFile.map(({ path }) => path)].flatMap(
    (path) => /^\$[^/]*/.exec(path) ?? [],
  );
  const revisions = new Map<string, string>();
  for (const name of sources.length > 0 ? new Set(names) : []) {
    const from = sources.find((source) => `$${stringIn(source, 'ref')}` === name);
    if (!from) throw new ManifestError(`a values file starts with ${name}, and no source has that ref`);
    if (from.chart) throw new ManifestError(`${name} is a chart, and a ref must be a git repository`);
    const [checkout, revision] = [checkoutOf(from), revisionOf(from)];
    if ((revisions.get(checkout) ?? revision) !== revision)
      throw new ManifestError(`${name} and another ref name two revisions of one repository, which Argo CD refuses`);
    revisions.set(checkout, revision);
    if (!isHome(from, context)) await refuseLinksIn(await context.remoteTrees.at(addressOf(from), revision), context);
    if (checkout !== checkoutOf(chart) || revision === revisionOf(chart)) continue;
    if ((await commitOf(from, context)) !== (await commitOf(chart, context))) {
      const problem = `its chart (${revisionOf(chart) || 'HEAD'}) and ${name} (${revision || 'HEAD'}) come from different commits`;
      throw new ManifestError(`${problem} of one repository, which Argo CD refuses`);
    }
  }
}

function revisionOf(source: JsonObject): string {
  return stringIn(source, 'targetRevision') ?? '';
}

/** To the repo server, the SSH and HTTPS addresses of a repository are two repositories. */
function checkoutOf(source: JsonObject): string {
  const url = (stringIn(source, 'repoURL') ?? '').trim().toLowerCase();
  return url.replace(/^([^/:@]+@[^/:]+):/, '$1/').replace(/^ssh:\/\/|\.git$/g, '');
}

async function commitOf(source: JsonObject, context: SourceContext): Promise<string> {
  const { root, base } = context.workspace;
  if (!isHome(source, context)) return (await context.remoteTrees.at(addressOf(source), revisionOf(source))).commit;
  if (!base) return resolveCommit(root, 'HEAD');
  return context.side === 'base' ? base.commit : 'the merge';
}
