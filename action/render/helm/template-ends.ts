// Helm 4 parses each template's output by itself before it post-renders. Where that output ends inside a block text, with
// no line break, the text gets none. Without a post-renderer, Helm adds one.
import { isObject } from '../../../shared/value/json.ts';
import { parseYamlValue } from '../../../shared/value/yaml/read.ts';
import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import { refKey, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import { isHook } from '../../../shared/tools/helm/hooks.ts';
import { documentsIn, type PreparedChart } from './prepared-chart.ts';
import { helmVersion } from './version.ts';

const BLOCK_TEXT = /(?:^|\s)[|>][\d+]*[ \t]*(?:#.*)?$/m;

/** The manifests of `output`, as a post-renderer gets them. */
export async function withTemplateEnds(
  manifests: readonly Manifest[],
  output: string,
  prepared: PreparedChart,
): Promise<readonly Manifest[]> {
  const { mode } = prepared.request;
  const parses = mode.type === 'release' && mode.parsesTemplates;
  if (!parses) return manifests;
  const documents = documentsIn(output);
  // Once sorted, a template's documents are joined again with line breaks.
  const ends = parses.isSorted
    ? [...new Map(documents.map((text) => [text.split('\n', 2)[1], text])).values()]
    : documents;
  const open = ends.filter((text) => /\S\n/.test(text.slice(-2)) && BLOCK_TEXT.test(text));
  if (open.length === 0 || !(await keepsEnds(prepared))) return manifests;
  const cut = new Map(
    open
      .map((text) => parseYamlValue(text.slice(0, -1)))
      .filter(isObject)
      .filter((object) => parses.ofHooks || !isHook(object))
      .map((object) => [`${refKey(refOf(object))} ${isHook(object)}`, object]),
  );
  return manifests.map((each) => ({
    ...each,
    object: cut.get(`${refKey(refOf(each.object))} ${isHook(each.object)}`) ?? each.object,
  }));
}

/** Before 4.2, Helm trims what it prints, so the output does not show how a template ends. */
async function keepsEnds({ context }: PreparedChart): Promise<boolean> {
  const [major = Infinity, minor = 0] = await helmVersion(context);
  return major > 4 || (major === 4 && minor >= 2);
}
