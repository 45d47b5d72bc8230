// What has no rendering cannot be told by its objects. So that accepting it lets only this change through, its id is
// made of the lines that the change adds and removes. A rebase leaves those as they are.
import { dirname, resolve } from 'node:path';
import { aligned } from '../../shared/print/alignment.ts';
import { ManifestError } from '../../shared/release/manifest/read-manifests.ts';
import { type Release, releaseKey } from '../../shared/release/release.ts';
import { digestOf } from '../../shared/release/report/ids.ts';
import type { ObjectReport, Report } from '../../shared/release/report/report.ts';
import { keptIn } from '../../shared/value/grouping.ts';
import { CannotRun } from '../system/cannot-run.ts';
import { isWithin } from '../system/files/path-pattern.ts';
import type { Tree } from '../system/files/tree.ts';
import { gitOutput } from '../system/git/repository.ts';
import { bothSides, fingerprint } from './declared-release.ts';
import { isForPeople } from './deployable.ts';
import type { ClusterReleases } from './found.ts';
import type { Run } from './run.ts';
import type { Walk } from './walk.ts';

interface Discovered {
  readonly clusters: readonly ClusterReleases[];
  readonly rest: Report;
}

/** A comment in a template can still run. */
const SAYS_NOTHING = /^\s*(?:#[^{]*)?$/;

/** Gives `edits` to each release that failed, and to each entry that stands for a file or for a gap in the live data. */
export async function withFileEdits({ clusters, rest }: Discovered, walk: Walk, run: Run): Promise<Discovered> {
  const edits = new FileEdits(run);
  const release = async (each: Release): Promise<Release> => {
    if (!each.failure) return each;
    const failed = walk.failed.get(releaseKey(each.id)) ?? [];
    // Its settings may come from any file.
    const hasNewSettings = failed.some(({ base, head }) => fingerprint(base) !== fingerprint(head));
    const reads = (file: string): boolean => bothSides(failed).some(({ inputs }) => inputs.reads(file));
    return { ...each, failure: { ...each.failure, edits: await edits.of(hasNewSettings ? undefined : reads) } };
  };
  const entry = async (each: ObjectReport): Promise<ObjectReport> => {
    if (each.outcome !== 'unknown' && each.outcome !== 'invalid') return each;
    const path = each.file && resolve(run.root, each.file);
    const top = path && (/^(?:Chart|Kustomization)$/.test(each.kind) ? dirname(path) : path);
    return { ...each, edits: await edits.of(top ? (file) => isWithin(top, file) : undefined) };
  };
  return {
    clusters: await Promise.all(
      clusters.map(async (cluster) => ({ ...cluster, head: await Promise.all(cluster.head.map(release)) })),
    ),
    rest: { ...rest, objects: await Promise.all(rest.objects.map(entry)) },
  };
}

class FileEdits {
  readonly #run: Run;
  readonly #digests = new Map<string, Promise<string>>();
  /** One file is read at a time, since a change can have more than may be open. */
  #queue: Promise<unknown> = Promise.resolve();
  #whole?: Promise<string>;

  constructor(run: Run) {
    this.#run = run;
  }

  /** Of the changed files that `takes` names. If there are none, the cause lies elsewhere, and the whole change counts. */
  async of(takes?: (file: string) => boolean): Promise<string> {
    const files = takes ? ((await this.#run.diff)?.files.filter(takes) ?? []) : [];
    return files.length > 0 ? this.#ofFiles(files) : (this.#whole ??= this.#change().then((all) => this.#ofFiles(all)));
  }

  /** A job leaves dumps and reports beside the checkout's files, and they differ in each run. */
  async #change(): Promise<string[]> {
    const { workspace, selection } = this.#run;
    const diff = await this.#run.diff;
    if (!diff) return [];
    const tracked = new Set((await workspace.base?.index)?.filesNamed([...diff.names]));
    const dump = selection.live && resolve(selection.cwd, selection.live);
    const isAuthored = (file: string): boolean =>
      tracked.has(file) || diff.baseFiles.has(file) || (/\.ya?ml$/.test(file) && file !== dump);
    return diff.files.filter((file) => !isForPeople(file) && isAuthored(file));
  }

  async #ofFiles(files: readonly string[]): Promise<string> {
    const digestOfFile = (file: string): Promise<string> =>
      keptIn(this.#digests, file, () => {
        const digest = this.#queue.then(() => this.#ofFile(file));
        this.#queue = digest;
        return digest;
      });
    return digestOf(await Promise.all(files.toSorted().map(digestOfFile)));
  }

  async #ofFile(file: string): Promise<string> {
    const { head, base } = this.#run.trees;
    const [before, after] = [
      await this.#linesOf(base, file).catch(unreadable),
      await this.#linesOf(head, file).catch(unreadable),
    ];
    // The line above tells where an added line stands.
    const edits = aligned(before ?? [], after ?? []).flatMap(({ kept, removed, added }) =>
      removed.length + added.length > 0 ? [[removed.length > 0 ? removed : (kept.at(-1)?.[1] ?? ''), added]] : [],
    );
    return digestOf([head.nameOf(file), after !== undefined, edits]);
  }

  async #linesOf(tree: Tree | undefined, file: string): Promise<string[] | undefined> {
    const destination = await tree?.follow(file);
    if (!tree || !destination) return undefined;
    if (destination.type !== 'file') {
      const { root, trees } = this.#run;
      return tree === trees.head ? [await gitOutput(root, ['ls-files', '--stage', '--', `:(literal)${file}`])] : [];
    }
    return Buffer.from(await tree.read(file))
      .toString('latin1')
      .split(/^(?=---)/m)
      .flatMap((document) => withoutSecretValues(document).split(/\r?\n/))
      .filter((line) => !SAYS_NOTHING.test(line));
  }
}

/** The release that needs such a file has said so already. */
function unreadable(error: unknown): string[] {
  if (error instanceof CannotRun || error instanceof ManifestError) return [];
  throw error;
}

function withoutSecretValues(document: string): string {
  if (!/^kind: *["']?Secret["']?\s*$/m.test(document)) return document;
  return document.replace(/^(?:data|stringData):.*(?:\r?\n(?:[ \t].*)?)*/gm, 'data:\n');
}
