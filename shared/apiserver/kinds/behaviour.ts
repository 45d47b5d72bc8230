import type { KindRules } from '../schema/resource-type.ts';
import type { Completion } from '../schema/type-catalog.ts';
import type { GroupData } from '../schema/type-data.ts';
import type { JsonObject } from '../../value/json.ts';
import type { Cursor } from '../validation/cursor.ts';
import type { Conversion } from './conversion.ts';
import type { Format } from '../validation/formats.ts';

type Keys = readonly string[];

/** What sets a built-in kind apart, beyond what its generated data says. */
export interface Behaviour
  extends Pick<KindRules, 'createsOnReplace' | 'replaceNeedsVersion' | 'finalizersOnDelete' | 'deleteReturnsObject'> {
  /** The default is a DNS subdomain. */
  readonly name?: Format;
  /** Whether a finalizer may lack a domain. */
  readonly plainFinalizers?: true;
  /** The fields whose change raises `generation`. A kind without them has no generation. */
  readonly generation?: readonly Keys[];
  /** Whether the way in which an update is written raises `generation`, whatever it means. */
  seemsChanged?(undecoded: JsonObject): boolean;
  /** What a write to `status` neither changes nor owns. The default is `spec`. */
  readonly beyondStatus?: readonly Keys[];
  readonly createdWithStatus?: true;
  /** The path of its pod spec, where the pod's feature gates apply. */
  readonly podSpec?: string;
  /** The paths of fields that the server drops whatever its feature gates. */
  readonly retired?: readonly string[];
  readonly conversion?: Conversion;
  /** What was different before a minor version. */
  readonly before?: readonly (readonly [minor: number, Behaviour])[];
  /** Admission and the kind's own preparation, on the main endpoint. The status is already reset. */
  prepare?(object: JsonObject, old: JsonObject | undefined): JsonObject;
  check?(object: Cursor, old: Cursor | undefined): void;
  /** What only an update can get wrong. */
  checkUpdate?(object: Cursor, old: Cursor, undecoded: JsonObject): void;
  checkStatus?(status: Cursor, old: Cursor): void;
}

export interface ApiGroup {
  readonly data: () => GroupData;
  /** By the name of their struct. */
  readonly completions?: Readonly<Record<string, Completion>>;
  readonly name: string;
  readonly kinds: Readonly<Record<string, Behaviour>>;
}

export const SPEC: readonly Keys[] = [['spec']];
export const SPEC_AND_METADATA: readonly Keys[] = [['spec'], ['metadata']];
