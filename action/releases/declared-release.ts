import type { Manifest } from '../../shared/release/manifest/manifest.ts';
import type { PlanOptions } from '../../shared/release/options.ts';
import type { Release } from '../../shared/release/release.ts';
import type { Unchecked } from '../../shared/release/report/report.ts';
import type { Unmodelled } from '../../shared/tools/settings.ts';
import { canonicalJson, stringifyJson } from '../../shared/value/json-text.ts';
import type { Json, JsonObject } from '../../shared/value/json.ts';
import type { Halt } from '../config/selection.ts';
import type { Inputs } from '../render/inputs.ts';
import type { Renderer } from '../render/renderer.ts';
import type { Side } from './cluster-view.ts';

/** A release before it is rendered. */
export interface DeclaredRelease extends Renderer, Pick<Release, 'id' | 'options' | 'after'> {
  /** The cluster that it deploys to. */
  readonly destination: string;
  /** The cluster of the object that declares it. */
  readonly home?: string;
  /** Why its deployer leaves the cluster alone until a person acts. */
  readonly halt?: Halt;
  /** All that decides the render besides `options` and the files. Where the sides differ in it, the release is affected. */
  readonly settings: Json;
  /** Files that bear on it only through `settings`, as those whose folders it lists do. */
  readonly lists?: Inputs;
  /** The other revision of this repository that it takes, and that gets the change only by a promotion. */
  readonly pin?: string;
  /** What it follows that gets the change next, and not with the merge: a range of tags, or an artifact. */
  readonly follows?: string;
  /** Files whose change deploys it again, although no render reads them. */
  readonly triggers?: Inputs;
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
  /** A controller renders it from what Fieldgate does, and its status does not show that this works. */
  readonly mayBeBroken?: boolean;
  /** Its status shows that its last deployment failed. */
  readonly hasFailed?: boolean;
  /** The settings that it uses, and that the forecast does not follow. */
  readonly unmodelled?: () => Unmodelled[];
  /** Given, only a change of its settings deploys it. This is the note for a change of its files alone. */
  readonly idle?: string;
  /** Its settings hold stand-ins where the live object has values, so the two cannot be compared. */
  readonly restsOnUnknowns?: boolean;
  /** Whether pruning passes over a live object. */
  readonly spares?: (live: JsonObject) => boolean;
  /** Whether its objects are deleted when the object that declares it is. */
  readonly uninstalls?: boolean;
}

/** One release on both sides of the change. */
export type Sides<T> = Partial<Record<Side, T>>;

/** A release after it is rendered, with what declared it. */
export interface RenderedRelease<D extends DeclaredRelease = DeclaredRelease> extends Release {
  readonly declared: D;
}

export function bothSides<T>(pairs: readonly Sides<T>[]): T[] {
  return pairs.flatMap(({ head, base }) => [head, base].filter((each) => each !== undefined));
}

/** Equal where two declarations lead to the same deployment of the same files. */
export function fingerprint(release: DeclaredRelease | undefined): string {
  if (!release) return '';
  const { id, destination, options, compared = options, settings } = release;
  return stringifyJson([id, destination, compared]) + canonicalJson(settings);
}
