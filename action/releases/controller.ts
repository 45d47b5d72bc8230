import type { Origin } from '../../shared/release/origin.ts';
import type { LiveSource, Lookup } from '../../shared/release/live/live-source.ts';
import type { Manifest } from '../../shared/release/manifest/manifest.ts';
import type { ParsedDocuments } from '../../shared/release/manifest/read-manifests.ts';
import type { GroupKind, ObjectRef } from '../../shared/apiserver/meta/object-ref.ts';
import type { PlanOptions } from '../../shared/release/options.ts';
import type { Release, Rendering } from '../../shared/release/release.ts';
import type { Unchecked } from '../../shared/release/report/report.ts';
import type { Json, JsonObject } from '../../shared/value/json.ts';
import type { Config } from '../config/config.ts';
import type { Tree } from '../system/files/tree.ts';
import type { BuildQueue } from '../render/kustomize/build-queue.ts';
import type { Side } from './cluster-view.ts';
import type { Inputs } from './inputs.ts';
import type { RemoteTrees } from './remote-tree.ts';

/** A GitOps tool's controller for one kind of object, which says in the cluster what the tool deploys. */
export interface Controller {
  readonly kind: GroupKind;
  /** The release that an object declares. It is called for every live object, so it must not render or fetch. */
  declared(object: JsonObject, context: ControllerContext): Promise<DeclaredRelease | undefined>;
}

/** What all the controllers of one run share. */
export interface RunContext {
  /** The repository's top, in each tree. */
  readonly root: string;
  readonly trees: { readonly head: Tree; readonly base?: Tree };
  readonly origin: Origin;
  readonly config: Config;
  readonly parsed: ParsedDocuments;
  /** The clusters that have live data. */
  readonly clusters: readonly string[];
  readonly open: (cluster: string) => Promise<LiveSource>;
  /** The `remotes` of live and base releases. The walk adds to it, so it is complete only when a render starts. */
  readonly trusted: string[];
  readonly remoteTrees: RemoteTrees;
  readonly builds: BuildQueue;
}

/** One side of the change, as a controller in one cluster would meet it. */
export interface ControllerContext extends Omit<RunContext, 'trusted'> {
  readonly trusted: readonly string[];
  readonly tree: Tree;
  /** `live`: the cluster's objects as they are, with the files of head. */
  readonly side: Side | 'live';
  /** The cluster in which the controller runs. */
  readonly cluster: string;
  /** An object of the controller's cluster, as this side would leave it. */
  get(ref: ObjectRef): Promise<Lookup>;
  /** The same for all the objects of a kind that can be seen. */
  list(kind: GroupKind): Promise<JsonObject[]>;
  /** The object as it is now, whatever the side. */
  live(ref: ObjectRef): Promise<Lookup>;
  /** Lists a kind once, so that `get` asks for none of its live objects. Tells why that listing cannot be trusted. */
  preload(kind: GroupKind): Promise<Extract<Lookup, { state: 'unknown' }> | undefined>;
  /** Undefined unless a render on either side says something of the object. `manifest` is this side's. */
  rendered(ref: ObjectRef): { readonly manifest?: Manifest; readonly isEdited: boolean } | undefined;
}

/** A release before it is rendered. */
export interface DeclaredRelease extends Pick<Release, 'id' | 'options' | 'after'> {
  /** The cluster that it deploys to. */
  readonly destination: string;
  /** All that decides the render besides `options` and the files. Where the sides differ in it, the release is affected. */
  readonly settings: Json;
  /** What it reads of this repository and branch. */
  readonly inputs: Inputs;
  /** Files that bear on it only through `settings`, as those whose folders it lists do. */
  readonly lists?: Inputs;
  /** What it last deployed, if the cluster has a record of that. */
  readonly inventory?: () => Release['inventory'];
  /** The options whose change leads to a deployment, if not all do. */
  readonly compared?: PlanOptions;
  /** The addresses of the repositories and registries that it names. */
  readonly remotes?: readonly string[];
  /** Objects that it prunes besides those that its base renders. */
  readonly extras?: readonly Manifest[];
  /** What replaces `options` and `extras` when the object that declares it is deleted. */
  readonly removal?: { readonly options: PlanOptions; readonly extras: readonly Manifest[] };
  /** Said in place of `unknown` if it cannot be rendered but the change leaves it alone: what it made is live. */
  readonly standIn?: (reason: string) => Unchecked;
  /** Given, only a change of its settings deploys it. This is the note for a change of its files alone. */
  readonly idle?: string;
  /** Its settings hold stand-ins where the live object has values, so the two cannot be compared. */
  readonly restsOnUnknowns?: boolean;
  /** Whether pruning passes over a live object. */
  readonly spares?: (live: JsonObject) => boolean;
  /** Whether its objects are deleted when the object that declares it is. */
  readonly uninstalls: boolean;
  /** Its render waits for its turn in `builds`, so many may be started at once. */
  readonly isQueued?: boolean;
  /** Throws CannotRender for what is out of reach here, and ManifestError for what the tool would refuse. */
  render(): Promise<Rendering>;
}
