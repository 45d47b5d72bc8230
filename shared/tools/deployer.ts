import type { Path } from '../apiserver/fields/path.ts';
import type { ObjectRef } from '../apiserver/meta/object-ref.ts';
import type { Owner } from '../apiserver/ownership/owner.ts';
import type { ResourceType } from '../apiserver/schema/resource-type.ts';
import type { HelmPart } from '../release/manifest/manifest.ts';
import type { DeployerName, PlanOptions } from '../release/options.ts';
import type { JsonObject } from '../value/json.ts';
import type { ObjectClient } from './client.ts';

export type Tool = Exclude<DeployerName, 'auto'>;

/** One object as a deployer meets it. */
export interface ManagedObject {
  readonly options: PlanOptions;
  readonly type: ResourceType;
  readonly ref: ObjectRef;
  /** The manifest to deploy; for an object that leaves git, its last one. */
  readonly manifest: JsonObject;
  readonly leavesGit: boolean;
  /** The manifest before the change, unless another release or application had it then. */
  readonly base?: JsonObject;
  /** If the change takes it from another release: the settings that decide whether that one deletes it. */
  readonly movedFrom?: PlanOptions;
  readonly live?: JsonObject;
  readonly owners: readonly Owner[];
  readonly helm?: HelmPart;
}

/** `trace` is the managedFields entry that the deployer left on the object or, failing that, on its neighbours. */
export type Profile = (managed: ManagedObject, trace: Owner | undefined) => Deployer;

/** What one tool does with one object. */
export interface Deployer {
  readonly name: Tool;
  readonly manager: string;
  readonly serverSide: boolean;
  /** Why it leaves the object alone. */
  readonly skips?: string;
  /** It is skipped only for want of knowing when it runs. It is then created, so a refusal of that holds. */
  readonly isValidated?: boolean;
  /** The object is written at each deployment, and is no part of the release. A passing one is deleted again. */
  readonly hook?: { readonly isPassing: boolean; readonly deletesLive?: string };
  /** Whether it deletes objects that leave git, unless the options say otherwise. */
  readonly prunes?: boolean;
  /** The switch that keeps this object from being pruned. */
  readonly sparedBy?: string;
  /** What waits for a person, because the object leaves git. */
  readonly holdsRemoval?: string;
  /** The object stays in git, but may lose a race in which it is deleted. */
  readonly remaking?: { readonly message: string; readonly fix: string };
  readonly createsNamespace?: boolean;
  /** It dry-runs all the objects of a stage before its first write there, and one refusal stops them all. */
  readonly dryRunsStage?: boolean;
  /** Earlier managers whose values it treats as its own. */
  readonly predecessors?: readonly string[];
  readonly advice: Advice;
  /** A manifest with the labels, annotations, live values and generated name that the tool adds. */
  decorate?(manifest: JsonObject, isBase?: boolean): JsonObject;
  /** The fields of a manifest that the tool is told not to compare. */
  ignores?(manifest: JsonObject): Path[];
  /** Sends the tool's requests. Both manifests are decorated. The `unknown` fields hold live values or stand-ins. */
  deploy(client: ObjectClient, manifest: JsonObject, base: JsonObject | undefined, unknown?: readonly Path[]): void;
}

/** Remedies in the tool's own terms. Each completes the sentence "To ..., ". */
export interface Advice {
  /** Take a field from another manager. */
  readonly force?: string;
  /** Leave a field to another manager, if there is a better way than removing it from the manifest. */
  readonly leave?: string;
  /** Delete and create an object whose change is refused. */
  readonly recreate?: string;
  /** Keep an object that leaves git. */
  readonly keep?: string;
  /** Make an edit that the tool's takeover spares. */
  readonly evade?: string;
}
