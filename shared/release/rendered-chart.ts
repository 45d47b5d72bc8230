import type { JsonObject } from '../value/json.ts';

/** A chart as one side of a change rendered it. Nothing here is worked out until it is asked for. */
export interface RenderedChart {
  /** Its name and version, for people. */
  readonly title: () => string;
  /** Its templates and default values, with those of its subcharts. */
  readonly texts: () => readonly string[];
  /** Its default values, with each subchart's under that one's name. */
  readonly defaults: () => JsonObject;
  /** What the release sets. Any of it may be a Secret's value. */
  readonly values: () => JsonObject;
  /** Each way in which the chart names the value at these keys. They tell where to look, and prove nothing. */
  readonly mentionsOf: (keys: readonly string[]) => readonly string[];
  /** Whether Helm renders something else from these values. Undefined if that cannot be told. */
  readonly differsWith: (values: JsonObject) => Promise<boolean | undefined>;
}
