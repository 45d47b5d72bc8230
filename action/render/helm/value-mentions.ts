import { basename } from 'node:path';
import { getIn, type JsonObject, objectIn, objectsIn, stringIn } from '../../../shared/value/json.ts';
import { parseYamlValue, YamlSyntaxError } from '../../../shared/value/yaml/read.ts';
import { CHART_FILE } from './chart.ts';

/** What one chart says of values, without its subcharts. */
export interface Mentions {
  readonly name: string;
  readonly version: string;
  readonly defaults: JsonObject;
  /** The paths that follow `.Values` or make a dependency's condition, with every start of one. */
  readonly paths: ReadonlySet<string>;
  /** The keys that its templates pick from any map, as they do within `with`. */
  readonly keys: ReadonlySet<string>;
}

/** `files`: by slashed paths from the chart's top. The chart itself comes first, and then its subcharts. */
export function mentionsIn(files: ReadonlyMap<string, Buffer>): Mentions[] {
  const tops = [...files.keys()]
    .filter((path) => basename(path) === CHART_FILE)
    .map((path) => path.slice(0, -CHART_FILE.length))
    .sort();
  return tops.map((top) => {
    const metadata = mapIn(files.get(top + CHART_FILE));
    // The notes often name a value only to say that it is no longer read.
    const text = [...files]
      .filter(([path]) => path.startsWith(`${top}templates/`) && basename(path) !== 'NOTES.txt')
      .map(([, content]) => content.toString())
      .join('\n');
    const paths = [
      ...Array.from(text.matchAll(/\.Values\.([\w.]+)/g), ([, path = '']) => path),
      ...objectsIn(metadata, 'dependencies').flatMap((each) => stringIn(each, 'condition')?.split(/\s*,\s*/) ?? []),
    ];
    return {
      name: stringIn(metadata, 'name') ?? '',
      version: stringIn(metadata, 'version') ?? '',
      defaults: mapIn(files.get(`${top}values.yaml`)),
      paths: new Set(paths.flatMap((path) => path.split('.').map((_, at, keys) => keys.slice(0, at + 1).join('.')))),
      keys: new Set(text.match(/(?<=[."])[\w-]+/g)),
    };
  });
}

/** A subchart's values lie under its name or any alias, and the globals at the top, so each end of the path is tried. */
export function mentionsOf(keys: readonly string[], charts: readonly Mentions[]): string[] {
  return charts.flatMap(({ name, defaults, paths, keys: picked }, index) => {
    const chart = index === 0 ? '' : name;
    const ends = index === 0 ? [keys] : keys.map((_, at) => keys.slice(at));
    return [
      ...ends.filter((end) => paths.has(end.join('.'))).map((end) => `${chart} path ${end.length}`),
      ...ends.filter((end) => getIn(defaults, ...end) !== undefined).map((end) => `${chart} default ${end.length}`),
      ...(picked.has(keys.at(-1) ?? '') ? [`${chart} key`] : []),
    ];
  });
}

function mapIn(content: Buffer | undefined): JsonObject {
  try {
    return objectIn(parseYamlValue(content?.toString() ?? '')) ?? {};
  } catch (error) {
    if (error instanceof YamlSyntaxError) return {};
    throw error;
  }
}
