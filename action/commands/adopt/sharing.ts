// A render shows only the releases of the clusters at hand. The repository tells of others that take the same file.
import { basename, dirname, join } from 'node:path';
import { repositoryKey } from '../../../shared/release/origin.ts';
import { groupedBy } from '../../../shared/value/grouping.ts';
import { getIn, type Json, objectIn, objectsIn, stringIn, stringsIn } from '../../../shared/value/json.ts';
import { KUSTOMIZATION_FILES, type Overlay, readOverlay } from '../../render/kustomize/overlay.ts';
import { isWithin } from '../../system/files/path-pattern.ts';
import type { Tree } from '../../system/files/tree.ts';
import type { Draft } from './draft.ts';
import type { Part } from './parts.ts';

/** A source that an Application, a Kustomization or a HelmRelease in the repository names. */
interface Use {
  readonly name: string | undefined;
  /** Stands for its repository, which may be another. */
  readonly repository: string;
  readonly folder: string | undefined;
  readonly isRecursive: boolean;
  readonly valuesFiles: readonly string[];
}

export class Sharing {
  readonly #draft: Draft;
  readonly #overlays: readonly Overlay[];
  readonly #uses: readonly Use[];

  private constructor(draft: Draft, overlays: readonly Overlay[]) {
    this.#draft = draft;
    this.#overlays = overlays;
    const places = draft.declaringFiles.flatMap((file) => draft.places(file));
    this.#uses = places.flatMap(({ value }) => usesIn(value, draft.root));
  }

  static async read(draft: Draft, tree: Tree): Promise<Sharing> {
    const overlays: Overlay[] = [];
    for (const file of draft.files) {
      if (KUSTOMIZATION_FILES.includes(basename(file)) && (await tree.has(file)))
        overlays.push(await readOverlay(tree, file));
    }
    return new Sharing(draft, overlays);
  }

  /** Whether more than one release takes all that a file says. `parts` are the releases that were rendered. */
  isShared(file: string, parts: readonly Part[]): boolean {
    const known = parts.filter(({ inputs }) => inputs.reads(file));
    const isKnown = (other: string): boolean => known.some(({ inputs }) => inputs.reads(other));
    const overlays = this.#overlays.filter(({ inputs }) => inputs.has(file));
    const tops = overlays.filter(({ path }) => !overlays.some(({ bases }) => bases.has(path)));
    if (known.length > 1 || tops.length > 1 || (known.length > 0 && tops.some((top) => !isKnown(top.file))))
      return true;

    const uses = this.#uses.filter((use) => this.#takes(use, file, overlays));
    if ([...groupedBy(uses, ({ repository }) => repository).values()].some(({ length }) => length > 1)) return true;
    const [part] = known;
    const isOther = ({ name, folder }: Use): boolean => name !== part?.release.id.name && folder !== this.#draft.root;
    if (part && uses.some(isOther)) return true;

    // Values that lie beside a chart's own, and that this release does not take, are another's.
    const isValues = (other: string): boolean =>
      dirname(other) === dirname(file) && /values/.test(basename(other)) && !other.endsWith('.json');
    const isUnused = (other: string): boolean => other !== file && isValues(other) && !part?.inputs.values.has(other);
    return this.#isChart(dirname(file)) && basename(file) === 'values.yaml' && [...this.#draft.files].some(isUnused);
  }

  #takes({ folder, isRecursive, valuesFiles }: Use, file: string, readers: readonly Overlay[]): boolean {
    if (valuesFiles.includes(file)) return true;
    if (folder === undefined) return false;
    if (this.#isChart(folder)) return file === join(folder, 'values.yaml');
    const reaches = (path: string): boolean => path === folder || (isRecursive && isWithin(folder, path));
    if (this.#overlays.some(({ path }) => path === folder)) return readers.some(({ path }) => path === folder);
    // Flux takes a folder below that has a kustomization as a whole, and looks no further.
    const isHidden = (path: string): boolean =>
      this.#overlays.some((overlay) => overlay.path !== path && reaches(overlay.path) && isWithin(overlay.path, path));
    return [file, ...readers.map(({ path }) => path)].some(
      (path) => reaches(path === file ? dirname(file) : path) && !isHidden(path),
    );
  }

  #isChart(folder: string): boolean {
    return this.#draft.files.has(join(folder, 'Chart.yaml'));
  }
}

function usesIn(object: Json, root: string): Use[] {
  const [kind, name] = [stringIn(object, 'kind'), stringIn(object, 'metadata', 'name')];
  const folderOf = (path: string | undefined): string | undefined =>
    path === undefined ? undefined : join(root, path).replace(/[/\\]$/, '');
  if (kind === 'Application') {
    return [objectIn(object, 'spec', 'source'), ...objectsIn(object, 'spec', 'sources')].map((source) => {
      const path = stringIn(source, 'path');
      const inRepository = (written: string): string =>
        join(root, /^[$/]/.test(written) ? written.replace(/^\$[^/]*/, '') : join(path ?? '', written));
      return {
        name,
        repository: path ? repositoryKey(stringIn(source, 'repoURL') ?? '') : 'values',
        folder: folderOf(path),
        isRecursive: getIn(source, 'directory', 'recurse') === true,
        valuesFiles: stringsIn(source, 'helm', 'valueFiles').map(inRepository),
      };
    });
  }
  const spec = kind === 'HelmRelease' ? objectIn(object, 'spec', 'chart', 'spec') : objectIn(object, 'spec');
  if (!['HelmRelease', 'Kustomization'].includes(kind ?? '') || !spec) return [];
  if (['HelmRepository', 'Bucket'].includes(stringIn(spec, 'sourceRef', 'kind') ?? '')) return [];
  const folder = folderOf(stringIn(spec, 'path') ?? stringIn(spec, 'chart'));
  const valuesFiles = stringsIn(spec, 'valuesFiles').map((path) => join(root, path));
  return [{ name, repository: stringIn(spec, 'sourceRef', 'name') ?? '', folder, isRecursive: true, valuesFiles }];
}
