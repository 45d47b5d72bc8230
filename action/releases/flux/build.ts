import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import type { ManifestFile } from '../../../shared/release/manifest/read-manifests.ts';
import { withSpecEdits } from '../../../shared/tools/flux/build-edits.ts';
import type { ControllerFlags } from '../../../shared/tools/flux/controller-flags.ts';
import { IGNORE_FILE } from '../../../shared/tools/flux/source-ignore.ts';
import { isEmpty, type JsonObject, listIn, objectIn, stringIn, withIn } from '../../../shared/value/json.ts';
import { Inputs } from '../../render/inputs.ts';
import { KUSTOMIZATION_FILES, kustomizationIn, type Overlay, readOverlay } from '../../render/kustomize/overlay.ts';
import { renderOverlay } from '../../render/kustomize/render-overlay.ts';
import { ancestry, slashedPath } from '../../system/files/path-pattern.ts';
import type { ControllerContext } from '../controller.ts';
import { type Artifact, checkout, ignoreFilesOf, LEFT_OUT } from './artifact.ts';

const ORIGINS = 'originAnnotations';
const ORIGIN = 'config.kubernetes.io/origin';
const YAML = /\.ya?ml$/;
const STEERING_FILES = [IGNORE_FILE, ...KUSTOMIZATION_FILES];

/** One Kustomization's folder, as kustomize-controller builds it. */
export class Build {
  readonly artifact: Artifact;
  readonly #spec: JsonObject;
  readonly #folder: string;
  #overlay: Promise<Overlay> | undefined;
  #isGenerated = false;
  /** The folders that a generated kustomization takes whole. */
  #overlays: ReadonlySet<string> = new Set();
  /** Kustomize is always asked where each object comes from. This tells whether Flux would ask too. */
  #keepsOrigins = false;

  constructor(artifact: Artifact, spec: JsonObject) {
    this.artifact = artifact;
    this.#spec = spec;
    this.#folder = pathIn(artifact, stringIn(spec, 'path') ?? '');
  }

  /** What it reads of the repository whose top is `root`. */
  async inputs(root: string): Promise<Inputs> {
    const { artifact } = this;
    const overlay = await this.#read();
    const inputs = new Inputs().addFilesNamed(STEERING_FILES, () => this.#steeringFiles(overlay, root));
    for (const file of overlay.inputs) inputs.addFiles(artifact.origins(file));
    for (const folder of artifact.origins(this.#folder)) {
      inputs.addSource(folder);
      if (this.#isGenerated) inputs.addFolder(folder, (file) => this.#mayList(folder, file));
      if (folder === this.#folder) inputs.addLeftOut(folder, async (file) => !(await artifact.keeps(file)));
    }
    return inputs;
  }

  /** In a folder that has a kustomization, only what that names is read. `origin` is where the whole is copied from. */
  #mayList(origin: string, file: string): boolean {
    if (basename(file) === IGNORE_FILE) return true;
    const isInOverlay = origin === this.#folder && ancestry(origin, file).some((each) => this.#overlays.has(each));
    return !isInOverlay && (YAML.test(file) || KUSTOMIZATION_FILES.includes(basename(file)));
  }

  async run(context: ControllerContext, { refusesRemoteBases }: ControllerFlags): Promise<ManifestFile> {
    const { tree } = this.artifact;
    const overlay = await this.#read();
    for (const file of overlay.inputs) {
      if (!(await tree.has(file)) || (await this.artifact.keeps(file))) continue;
      if (file !== overlay.file) throw tree.error(file, LEFT_OUT);
    }
    const [remote] = overlay.remotes;
    if (remote && refusesRemoteBases)
      throw tree.error(remote.file, 'it has a remote base, and Flux runs with --no-remote-bases');
    const trust = context.trust.with(overlay.remotes.length > 0 ? await this.#remotesAtBase(context) : []);
    const how = { loadsAnyFile: true, mayBeEmpty: true, mayJoin: !this.#keepsOrigins };
    const built = await renderOverlay(overlay, how, { ...context, tree, trust });
    const traced = (manifests: readonly Manifest[] = []): Manifest[] => manifests.map((each) => this.#traced(each));
    return { manifests: traced(built.manifests), encrypted: traced(built.encrypted) };
  }

  /** The files whose coming or going changes which others are read. */
  #steeringFiles(overlay: Overlay, root: string): string[] {
    const read = [...overlay.inputs].flatMap((file) => this.artifact.origins(file));
    const folders = [this.#folder, ...overlay.bases, ...this.#components().map((path) => resolve(this.#folder, path))];
    const markers = folders
      .flatMap((folder) => KUSTOMIZATION_FILES.map((name) => join(folder, name)))
      .flatMap((file) => this.artifact.origins(file));
    return [...markers, ...ignoreFilesOf(root, [...read, ...markers])];
  }

  /** The remote bases that this folder has before the change. */
  async #remotesAtBase({ root, side, trees }: ControllerContext): Promise<string[]> {
    const top = this.artifact.tree === trees.head ? this.artifact.root : root;
    const before = side !== 'base' && trees.base ? new Build(checkout(trees.base, top), this.#spec) : this;
    return (await before.#read()).remotes.map(({ url }) => url);
  }

  #read(): Promise<Overlay> {
    return (this.#overlay ??= this.#scan());
  }

  async #scan(): Promise<Overlay> {
    const { tree } = this.artifact;
    const file = (await kustomizationIn(tree, this.#folder)) ?? join(this.#folder, 'kustomization.yaml');
    return readOverlay(tree, file, async (written) =>
      this.#edited((await this.artifact.keeps(file)) ? written : undefined),
    );
  }

  async #edited(written: JsonObject | undefined): Promise<JsonObject> {
    const { tree } = this.artifact;
    this.#isGenerated = !written;
    const components: string[] = [];
    for (const path of this.#components()) {
      if (isAbsolute(path) || /^(?:[a-z]+:|git@|github\.com[:/])/i.test(path)) {
        throw tree.error(this.#folder, 'the path of a component in the spec must be local and relative');
      }
      if (!this.#spec.ignoreMissingComponents || (await tree.has(resolve(this.#folder, path)))) components.push(path);
    }
    const edited = withSpecEdits(
      written ?? { resources: await this.#listed() },
      this.#spec.components ? withIn(this.#spec, ['components'], components) : this.#spec,
    );
    this.#keepsOrigins = listIn(edited, 'buildMetadata').includes(ORIGINS);
    return this.#keepsOrigins
      ? edited
      : withIn(edited, ['buildMetadata'], [...listIn(edited, 'buildMetadata'), ORIGINS]);
  }

  #components(): string[] {
    return listIn(this.#spec, 'components').filter((path) => typeof path === 'string');
  }

  /** Without a kustomization: the YAML files at any depth, but a folder that has one as a whole. */
  async #listed(): Promise<string[]> {
    const { tree } = this.artifact;
    const kept: string[] = [];
    for (const file of await tree.walk(this.#folder)) if (await this.artifact.keeps(file)) kept.push(file);
    // Git makes an empty folder for a submodule that it does not clone.
    if (kept.length === 0 && (await tree.isSubmodule(this.#folder))) return [];
    if (kept.length === 0 || kept[0] === this.#folder) {
      await (kept[0] && (await tree.isMissingSubmodule(this.#folder)) ? tree.read(this.#folder) : undefined);
      throw tree.error(this.#folder, "the Kustomization's path is no folder of its source");
    }
    const overlays = new Set(
      kept.filter((file) => KUSTOMIZATION_FILES.includes(basename(file))).map((file) => dirname(file)),
    );
    this.#overlays = overlays;
    const resources = new Set<string>();
    for (const file of kept) {
      const overlay = ancestry(this.#folder, file).find((folder) => overlays.has(folder));
      if (overlay ?? (YAML.test(file) || (await tree.isMissingSubmodule(file)))) resources.add(overlay ?? file);
    }
    return [...resources].map((path) => `./${slashedPath(this.#folder, path)}`);
  }

  /** Names the file that an object was written in, or the kustomization that generates it. */
  #traced(manifest: Manifest): Manifest {
    const text = stringIn(manifest.object, 'metadata', 'annotations', ORIGIN);
    if (text === undefined) return manifest;
    const path = /^(?:path|configuredIn): (.+)$/m.exec(text)?.[1];
    const isLocal = path !== undefined && !/^repo: /m.test(text) && !/^["'|>]/.test(path);
    const file = isLocal ? this.artifact.tree.nameOf(resolve(this.#folder, path)) : manifest.file;
    if (this.#keepsOrigins) return { ...manifest, file };
    const object = withIn(manifest.object, ['metadata', 'annotations', ORIGIN], undefined);
    const isBare = isEmpty(objectIn(object, 'metadata', 'annotations') ?? {});
    return { ...manifest, file, object: isBare ? withIn(object, ['metadata', 'annotations'], undefined) : object };
  }
}

/** A path that a spec gives from the artifact's top. As in Flux, `..` stops there. */
export function pathIn({ root }: Artifact, path: string): string {
  return join(root, join('/', path), '.');
}
