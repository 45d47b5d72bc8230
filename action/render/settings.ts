import type { LiveSource } from '../../shared/release/live/live-source.ts';
import type { ParsedDocuments } from '../../shared/release/manifest/read-manifests.ts';
import type { PlanOptions } from '../../shared/release/options.ts';
import type { Trust } from './remote-sources.ts';

/** What a renderer needs besides the files. */
export interface RenderSettings extends Trust {
  readonly options: PlanOptions;
  /** More sources that charts may be fetched from: those that live objects name. */
  readonly trusted?: readonly string[];
  /** What is deployed is wanted, as for the base of a change, and not what the next deployment would bring. */
  readonly isDeployed?: boolean;
  /** Shared by base and head, so that a document which is the same in both is parsed once. */
  readonly parsed: ParsedDocuments;
  /** The cluster that the release goes to, for a command that reads one. */
  readonly live?: () => Promise<LiveSource>;
}

export interface HelmSettings {
  readonly values: readonly string[];
  readonly kubeVersion?: string;
  readonly apiVersions?: readonly string[];
}
