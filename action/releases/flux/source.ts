import picomatch from 'picomatch';
import { basename, join } from 'node:path';
import { describeRef, type ObjectRef, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import type { Lookup } from '../../../shared/release/live/live-source.ts';
import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import { repositoryKey } from '../../../shared/release/origin.ts';
import { refIn, SOURCE_GROUP } from '../../../shared/tools/flux/references.ts';
import { fieldsIn } from '../../../shared/tools/flux/spec.ts';
import { stringifyJson } from '../../../shared/value/json-text.ts';
import {
  getIn,
  type Json,
  type JsonObject,
  listIn,
  objectIn,
  objectsIn,
  stringIn,
  stringsIn,
} from '../../../shared/value/json.ts';
import { CannotRender } from '../../system/files/cannot-render.ts';
import type { ControllerContext } from '../controller.ts';
import { type Artifact, checkout, composed, type Copy } from './artifact.ts';
import { artifactFolder } from './built-artifact.ts';
import { EXACT_VERSION, isAsDeployed, SUSPENDED_SOURCE, trustedPart } from './common.ts';

/** What a `sourceRef` leads to. */
export interface Source {
  /** What decides its content, besides this branch's files. */
  readonly settings: Json;
  /** As much of it as comes, or may come, from this repository and branch. */
  readonly own?: Artifact;
  /** Whether it is known to be this branch and nothing else. */
  readonly isSure?: boolean;
  readonly remotes?: readonly string[];
  /** All of it. Throws as a render does. */
  open(): Promise<Artifact>;
}

const GENERATOR = { group: 'source.extensions.fluxcd.io', kind: 'ArtifactGenerator' };
/** Sources can include one another, even in a circle. */
const DEEPEST = 5;
const COMMIT_LENGTH = 40;
const SUSPENDED = 'its source is suspended, and stays at an earlier revision';

/** A source object. Its whole kind is listed, since a cluster may have one for each release. */
export async function sourceObject(ref: ObjectRef, context: ControllerContext): Promise<Lookup> {
  const gap = await context.preload(ref);
  const found = await context.get(ref);
  if (gap?.cause === 'stale' && !context.rendered(ref)?.manifest) return gap;
  // A suspended source keeps what it has fetched, whatever else the change says of it.
  const live =
    found.state === 'present' && getIn(found.object, 'spec', 'suspend') === true && (await context.liveObject(ref));
  return live && live.state === 'present' ? live : found;
}

/** Why nothing can be rendered from a source object that is not at hand. */
export function withoutSource(ref: ObjectRef, lookup: Exclude<Lookup, { state: 'present' }>): ManifestError {
  return lookup.state === 'absent'
    ? new ManifestError(`its source, ${describeRef(ref)}, does not exist`)
    : new CannotRender(`its source, ${describeRef(ref)}, cannot be read: ${lookup.reason}`);
}

export async function sourceOf(ref: ObjectRef, context: ControllerContext, depth = 0): Promise<Source> {
  const generated = ref.kind === 'ExternalArtifact' && depth < DEEPEST && (await generatedSource(ref, context, depth));
  if (generated) return generated;
  const found = await sourceObject(ref, context);
  const mayBeOwn = ref.kind === 'GitRepository' || ref.kind === 'ExternalArtifact';
  if (found.state !== 'present') {
    // A source that cannot be read may be this very branch.
    const own = found.state !== 'absent' && (mayBeOwn || context.config.artifacts.length > 0);
    return { ...unavailable(withoutSource(ref, found)), own: own ? checkout(context.tree, context.root) : undefined };
  }
  const spec = objectIn(found.object, 'spec') ?? {};
  if (ref.kind === 'GitRepository' && depth < DEEPEST)
    return withIncludes(gitSource(spec, context), found.object, context, depth);
  if (ref.kind === 'OCIRepository') return ociSource(found.object, context);
  const problem = `its source is ${describeRef(ref)}, whose content Fieldgate does not fetch`;
  const { url = null, ref: revision = null, bucketName = null, prefix = null } = spec;
  return { ...unavailable(new CannotRender(problem)), settings: [problem, url, revision, bucketName, prefix] };
}

async function ociSource(object: JsonObject, context: ControllerContext): Promise<Source> {
  const spec = objectIn(object, 'spec') ?? {};
  const folder = await artifactFolder(spec, context);
  if (folder !== undefined)
    return ownSource(checkout(context.tree, folder, stringIn(spec, 'ignore')), [folder, spec.ignore ?? null]);
  const [digest, range, tag] = ['digest', 'semver', 'tag'].map((key) => stringIn(spec, 'ref', key));
  const failure = (why: string): CannotRender =>
    new CannotRender(
      `its source, ${describeRef(refOf(object))}, ${why}. If CI builds it from this repository, list it under "artifacts"`,
    );
  return {
    settings: fieldsIn(spec, ['url', 'ref', 'layerSelector', 'ignore', 'suspend']),
    remotes: [trustedPart(stringIn(spec, 'url') ?? '')],
    async open() {
      if (spec.suspend === true) throw new CannotRender(SUSPENDED);
      // CI may move a tag such as `latest` with this very change, so what it holds today proves nothing.
      if (!digest && !range && !EXACT_VERSION.test(tag ?? '')) throw failure('follows a tag that is no version');
      const { pulled, tagInRange } = await import('./oci.ts');
      const deployed = isAsDeployed(context) ? stringIn(object, 'status', 'artifact', 'revision') : undefined;
      const reference =
        digest || (range ? (deployed?.replace(/.*@/, '') ?? (await tagInRange(spec, context.trust))) : tag);
      const artifact = reference && (await pulled(spec, reference, context.trust));
      if (!artifact) throw failure('is out of reach, needs a login or has no such version');
      return artifact;
    },
  };
}

function gitSource(spec: JsonObject, context: ControllerContext): Source {
  const { tree, root, remoteTrees } = context;
  const [url, ignore] = [stringIn(spec, 'url') ?? '', stringIn(spec, 'ignore')];
  const [commit, name, range, tag, branch] = ['commit', 'name', 'semver', 'tag', 'branch'].map((key) =>
    stringIn(spec, 'ref', key),
  );
  const revision = commit || name || range || (tag ? `refs/tags/${tag}` : `refs/heads/${branch || 'master'}`);
  const clone = { sparse: stringsIn(spec, 'sparseCheckout'), lacksSubmodules: spec.recurseSubmodules !== true };
  const settings = [repositoryKey(url), revision, ignore ?? null, clone, spec.suspend === true];
  if (`${url} ${revision}`.includes('${')) {
    const problem = 'the address or the revision of its source holds a variable that is not known';
    return { ...unavailable(new CannotRender(problem)), settings, own: checkout(tree, root, ignore) };
  }
  const isSuspended = spec.suspend === true;
  const isRange = !isSuspended && revision === range && !EXACT_VERSION.test(range);
  // A drift run goes by the commit that was deployed, however old that is.
  const isPinned = isSuspended && !context.selection.isForDrift;
  if (context.follows({ url, revision: isPinned ? SUSPENDED_SOURCE : revision, isRange })) {
    // Thousands of releases may have one source, whose `.sourceignore` files are then read once.
    const key = `checkout ${context.side} ${stringifyJson([ignore ?? null, clone])}`;
    return ownSource(
      context.once(key, () => checkout(tree, root, ignore, clone)),
      settings,
    );
  }
  if (isSuspended) return { ...unavailable(new CannotRender(SUSPENDED)), settings };
  return {
    settings,
    remotes: [url],
    async open() {
      if (commit && commit.length < COMMIT_LENGTH)
        throw new CannotRender(`its source needs the whole id of the commit ${commit}`);
      const remote = await remoteTrees.at(
        url,
        revision === range ? await gitTagInRange(url, range, context) : revision,
      );
      return checkout(remote.tree, remote.root, ignore, clone);
    },
  };
}

async function gitTagInRange(url: string, range: string, { remoteTrees }: ControllerContext): Promise<string> {
  const tag = (await import('./version-range.ts')).newestTag(await remoteTrees.tags(url), range);
  if (tag === undefined) throw new CannotRender(`no tag of its source fits "${range}"`);
  return `refs/tags/${tag}`;
}

async function withIncludes(
  source: Source,
  object: JsonObject,
  context: ControllerContext,
  depth: number,
): Promise<Source> {
  const includes = objectsIn(object, 'spec', 'include');
  if (includes.length === 0) return source;
  const parts = includes.map(async (include): Promise<Part> => {
    const ref = {
      ...refIn(objectIn(include, 'repository'), SOURCE_GROUP, refOf(object).namespace),
      kind: 'GitRepository',
    };
    const place = { from: stringIn(include, 'fromPath') ?? '', to: stringIn(include, 'toPath') || ref.name };
    return { source: await sourceOf(ref, context, depth + 1), ...place };
  });
  return composedSource([{ source, from: '', to: '' }, ...(await Promise.all(parts))], includes, context);
}

/** An ExternalArtifact that an ArtifactGenerator copies together from other sources. */
async function generatedSource(ref: ObjectRef, context: ControllerContext, depth: number): Promise<Source | undefined> {
  const generators = (await context.list(GENERATOR)).filter((each) => refOf(each).namespace === ref.namespace);
  for (const generator of generators) {
    const artifact = objectsIn(generator, 'spec', 'artifacts').find(({ name }) => name === ref.name);
    if (!artifact) continue;
    // Only what is asked for by name has its settings reported.
    await context.get(refOf(generator));
    const copies = objectsIn(artifact, 'copy');
    const parts = copies.map(async (copy): Promise<Part[]> => {
      const [, alias, pattern = ''] = /^@([^/]*)\/?(.*)$/.exec(stringIn(copy, 'from') ?? '') ?? [];
      const named = objectsIn(generator, 'spec', 'sources').find((each) => each.alias === alias);
      const source = await sourceOf(refIn(named, SOURCE_GROUP, ref.namespace), context, depth + 1);
      return placesOf(pattern, copy).map((place) => ({ source, ...place }));
    });
    const settings = copies.map(({ from = null, to = null, exclude = null }) => [from, to, exclude]);
    const source = composedSource((await Promise.all(parts)).flat(), settings, context);
    const strategy = copies
      .map((copy) => stringIn(copy, 'strategy') ?? 'Overwrite')
      .find((each) => each !== 'Overwrite');
    if (!strategy) return source;
    return {
      ...source,
      open: () => Promise.reject(new CannotRender(`its source is made with the strategy ${strategy}`)),
    };
  }
  const made = await sourceObject(ref, context);
  const isGenerated = made.state === 'present' && generators.some((each) => getIn(each, 'spec', 'pathPattern'));
  const problem = 'its source may come from an ArtifactGenerator with a pathPattern, which Fieldgate does not follow';
  return isGenerated
    ? { ...unavailable(new CannotRender(problem)), own: checkout(context.tree, context.root) }
    : undefined;
}

/** A pattern copies what lies below its plain start. A folder goes into `to`, and so does a file if `to` ends in a slash. */
function placesOf(pattern: string, copy: JsonObject): Omit<Part, 'source'>[] {
  const to = (stringIn(copy, 'to') ?? '').replace(/^@artifact/, '');
  const { base, glob } = picomatch.scan(pattern);
  const options = { dot: true, nonegate: true };
  const fits = glob ? picomatch([glob, `${glob}/**`], options) : () => true;
  const excluded = listIn(copy, 'exclude').filter((each) => typeof each === 'string' && each !== '') as string[];
  const isExcluded = picomatch(
    excluded.map((each) => (each.includes('/') ? each : `**/${each}`)),
    options,
  );
  const takes = (path: string): boolean => fits(path) && !isExcluded(path) && !isExcluded(join(base, path));
  if (glob) return [{ from: base, to, takes }];
  const into = { from: base, to: join(to, basename(base)), takes };
  // The second place takes nothing of a folder, and as a file it hides the first.
  return /(?:^|\/)$/.test(to) ? [into] : [into, { from: base, to, takes: (path) => path === '' && takes(path) }];
}

type Part = Omit<Copy, 'artifact'> & { readonly source: Source };

function composedSource(parts: readonly Part[], settings: Json, { root, trust }: ControllerContext): Source {
  // Joined to a slash first, so that `..` cannot lead out of either artifact.
  const copy = ({ from, to, takes }: Part, artifact: Artifact): Copy => ({
    artifact,
    from: join(artifact.root, join('/', from), '.'),
    to: join('/', to),
    takes,
  });
  const own = parts.flatMap((part) => (part.source.own ? [copy(part, part.source.own)] : []));
  return {
    settings: [settings, ...parts.map(({ source }) => source.settings)],
    own: own.length > 0 ? composed(root, own) : undefined,
    isSure: parts.every(({ source }) => source.isSure),
    remotes: parts.flatMap(({ source }) => source.remotes ?? []),
    async open() {
      const copies = await Promise.all(parts.map(async (part) => copy(part, await part.source.open())));
      const whole = composed(root, copies);
      const trusted = (): Promise<boolean[]> => Promise.all(copies.map(({ artifact }) => trust.hasTree(artifact.tree)));
      trust.addTree(whole.tree, async () => !(await trusted()).includes(false));
      return whole;
    },
  };
}

function ownSource(own: Artifact, settings: Json): Source {
  return { settings, own, isSure: true, open: async () => own };
}

function unavailable(error: ManifestError): Source {
  return { settings: error.problem, open: () => Promise.reject(error) };
}
