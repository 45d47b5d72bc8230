// CI often pushes a folder of this repository as an OCI artifact. The configuration can say so, and so can the source's status.
import { join, posix } from 'node:path';
import { refKey, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import { isThisRepository } from '../../../shared/release/origin.ts';
import { KUSTOMIZE_GROUP, refIn, SOURCE_GROUP } from '../../../shared/tools/flux/references.ts';
import { groupedBy } from '../../../shared/value/grouping.ts';
import { equal, getIn, type JsonObject, objectIn, stringIn } from '../../../shared/value/json.ts';
import { CHART_FILE } from '../../render/helm/chart.ts';
import { gitOutput } from '../../system/git/repository.ts';
import type { ControllerContext } from '../controller.ts';
import { EXACT_VERSION, SUSPENDED_SOURCE } from './common.ts';

const METADATA = ['status', 'artifact', 'metadata'];
const [SOURCE, REVISION] = ['org.opencontainers.image.source', 'org.opencontainers.image.revision'];
const COMMIT = /^[\da-f]{7,}$/;

/** The folder from which an OCIRepository gets this change. Undefined if it gets none, or the folder cannot be told. */
export async function artifactFolder(spec: JsonObject, context: ControllerContext): Promise<string | undefined> {
  const { origin, config } = context;
  const url = stringIn(spec, 'url') ?? '';
  const [digest, range, tag = 'latest'] = ['digest', 'semver', 'tag'].map(
    (key) => stringIn(spec, 'ref', key) || undefined,
  );
  const pin = spec.suspend === true && !context.selection.isForDrift ? SUSPENDED_SOURCE : digest;
  const named = config.artifacts.find((each) => each.url === url || (!range && each.url === `${url}:${tag}`));
  if (named) return !pin || context.follows({ url: origin.url, revision: pin }) ? named.folder : undefined;

  const sources = (await context.liveObjects({ group: SOURCE_GROUP, kind: 'OCIRepository' })).filter(
    (each) =>
      stringIn(each, 'spec', 'url') === url && isThisRepository(origin, stringIn(each, ...METADATA, SOURCE) ?? ''),
  );
  const live = sources.find((each) => equal(getIn(each, 'spec', 'ref'), spec.ref)) ?? sources[0];
  const folder =
    live && (await context.once(`artifact ${context.cluster} ${url}`, () => folderOf(url, sources, context)));
  if (!folder) return undefined;
  const version = range ?? tag;
  const fixed = pin ?? (EXACT_VERSION.test(version) || COMMIT.test(version) ? version : undefined);
  const branch = branchIn(stringIn(live, ...METADATA, REVISION) ?? '');
  const source = { url: origin.url, revision: fixed ?? branch ?? version, isRange: !fixed && !branch, artifact: url };
  return context.follows(source) ? folder : undefined;
}

/** A revision is `NAME@sha1:COMMIT` or `NAME/COMMIT`. A name that may be a version or a commit is taken for a tag. */
function branchIn(revision: string): string | undefined {
  const name = /^(.+?)(?:@sha\d+:|\/)[\da-f]{7,}$/.exec(revision)?.[1];
  if (name?.startsWith('refs/heads/')) return name.slice('refs/heads/'.length);
  return name && !/^refs\/|^HEAD$|\d/.test(name) ? name : undefined;
}

/** The one folder that has most of the paths that live Kustomizations take from the artifact, or else the chart of its name. */
async function folderOf(
  url: string,
  sources: readonly JsonObject[],
  context: ControllerContext,
): Promise<string | undefined> {
  const { root, workspace, once } = context;
  const keys = new Set(sources.map((each) => refKey(refOf(each))));
  const paths = (await context.liveObjects({ group: KUSTOMIZE_GROUP, kind: 'Kustomization' }))
    .filter((each) => keys.has(refKey(refIn(objectIn(each, 'spec', 'sourceRef'), SOURCE_GROUP, refOf(each).namespace))))
    .map((each) => posix.join('/', stringIn(each, 'spec', 'path') ?? '', '.').replace(/^\/$/, ''));
  const listing = ['ls-tree', '-r', '-t', '-z', '--name-only', workspace.base?.commit ?? 'HEAD'];
  const entries = (await once('paths', () => gitOutput(root, listing))).split('\0').map((path) => `/${path}`);
  const telling = [...new Set(paths)].filter(Boolean);
  const wanted = telling.length > 0 ? telling : [paths.length > 0 ? '/kustomization.yaml' : `/${CHART_FILE}`];
  const tops = wanted.flatMap((path) =>
    entries.flatMap((each) => (each.endsWith(path) ? each.slice(0, -path.length) : [])),
  );
  const counts = groupedBy(tops, (top) => top);
  const most = Math.max(...Array.from(counts.values(), ({ length }) => length));
  const best = [...counts.keys()].filter((top) => counts.get(top)?.length === most);
  const alike = best.filter((top) => posix.basename(top) === posix.basename(url));
  // A kustomization or a chart of another name, somewhere in the repository, tells nothing.
  const candidates = alike.length > 0 ? alike : best.includes('') ? [''] : telling.length > 0 ? best : [];
  return candidates.length === 1 ? join(root, candidates[0] ?? '') : undefined;
}
