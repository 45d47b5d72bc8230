// Whether a file in a chart's folder could change a render, if some release that is out of sight gave it as values.
import { join } from 'node:path';
import { isObject } from '../../shared/value/json.ts';
import { parseYamlValue, YamlSyntaxError } from '../../shared/value/yaml/read.ts';
import { splitDocuments } from '../../shared/value/yaml/stream.ts';
import { slashedPath } from '../system/files/path-pattern.ts';
import type { Tree } from '../system/files/tree.ts';

/** Keys that Helm hands to subcharts, and those of a manifest. */
const ALWAYS_USED = ['global', 'tags', 'apiVersion'];
/** It gives no key where the values, or the chart's files, are used as a whole. */
const USE =
  /\.Values\.(?!(?:AsMap|Table|PathValue|YAML)\b)(\w+)|\b(?:index|get|hasKey) +\$?\.Values +"([^"]+)"|[."](?:Values|Files)\b/g;
const CALL = /\b(?:include|template) +(?:"([^"]+)"|\(print \$?\.Template\.BasePath|([($.]))/g;
const DEFINITION = /\bdefine +"([^"]+)"/g;

/** True wherever that cannot be ruled out, and for a file that shares a key with known `values`. */
export async function couldUse(tree: Tree, chart: string, file: string, values: readonly string[]): Promise<boolean> {
  if (!(await tree.has(file))) return false;
  const keys = keysIn(await textOf(tree, file));
  const used = keys && (await usedKeys(tree, chart));
  if (!used) return true;
  for (const path of values) for (const key of keysIn(await textOf(tree, path)) ?? []) used.add(key);
  return keys.some((key) => used.has(key));
}

/** Undefined for what is no map. */
function keysIn(text: string | undefined): string[] | undefined {
  if (text === undefined) return undefined;
  try {
    const documents = [...splitDocuments(text)].map((each) => parseYamlValue(each.text) ?? {});
    return documents.every(isObject) ? documents.flatMap((each) => Object.keys(each)) : undefined;
  } catch (error) {
    if (error instanceof YamlSyntaxError) return undefined;
    throw error;
  }
}

/** The top keys of the values that a chart reads. Undefined if it may read any, as through a library's templates. */
async function usedKeys(tree: Tree, chart: string): Promise<Set<string> | undefined> {
  const used = new Set(ALWAYS_USED);
  const texts: string[] = [];
  for (const path of await tree.walk(chart)) {
    const [top = '', subchart] = slashedPath(chart, path).split('/');
    // A subchart sees only what stands under its own name.
    const isOwn = top !== 'charts';
    if (!isOwn && subchart) used.add(subchart.replace(/-v?\d+\.\d+.*\.tgz$/, ''));
    const namesCharts = /(?:^|[/\\])(?:Chart|requirements)\.yaml$/.test(path);
    if (!namesCharts && (!isOwn || path.endsWith('.md'))) continue;
    const text = await textOf(tree, path);
    if (text === undefined) return undefined;
    if (namesCharts) for (const word of text.match(/[\w-]+/g) ?? []) used.add(word);
    // Values may hold templates too, for `tpl`.
    else texts.push(text);
  }
  const code = texts.join('\n');
  for (const [, dotted, quoted] of code.matchAll(USE)) {
    const key = dotted ?? quoted;
    if (key === undefined) return undefined;
    used.add(key);
  }
  const defined = new Set([...code.matchAll(DEFINITION)].map(([, name]) => name));
  const callsOut = [...code.matchAll(CALL)].some(([, name, computed]) => computed ?? (name && !defined.has(name)));
  return callsOut || (await tree.has(join(chart, 'values.schema.json'))) ? undefined : used;
}

async function textOf(tree: Tree, path: string): Promise<string | undefined> {
  return (await tree.follow(path))?.type === 'file' ? Buffer.from(await tree.read(path)).toString() : undefined;
}
