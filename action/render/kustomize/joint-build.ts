// Starting Kustomize takes several times as long as building a small overlay, so one process builds many, as the bases of
// a kustomization that adds nothing. Kustomize builds each base by itself, and then takes a few last steps over them all.
// `joinable` keeps out the overlays that steer those steps. The step that is left makes references follow renamed
// objects, and `isUndisturbed` finds the results in which it may have crossed from one overlay to another.
import { writeFileSync } from 'node:fs';
import { basename, join, parse } from 'node:path';
import { refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import {
  ManifestError,
  type ManifestFile,
  type ParsedDocuments,
} from '../../../shared/release/manifest/read-manifests.ts';
import { groupedBy } from '../../../shared/value/grouping.ts';
import { stringifyJson } from '../../../shared/value/json-text.ts';
import { equal, type JsonObject, scalarsIn } from '../../../shared/value/json.ts';
import { decodeText } from '../../../shared/value/text/decode.ts';
import { splitDocuments } from '../../../shared/value/yaml/stream.ts';
import { slashedPath } from '../../system/files/path-pattern.ts';
import type { Tree } from '../../system/files/tree.ts';
import { readRendered } from '../rendered.ts';
import { inSandbox, writeWithFolders } from '../sandbox.ts';
import { folded } from '../tool-file.ts';
import { isFullySeen, KUSTOMIZATION_FILES, type Overlay, readKustomization } from './overlay.ts';
import { LOAD_ANY_FILE, runKustomize } from './run-kustomize.ts';

/** An overlay that may be built with others, and the content of its files. */
export interface Joinable {
  readonly tree: Tree;
  readonly overlay: Overlay;
  readonly files: ReadonlyMap<string, Uint8Array>;
}

/** The origin of each object tells whose it is. */
const ORIGINS = ['originAnnotations'];
/** Fields whose effect ends with their own overlay. A name's prefix or suffix decides which object a reference means. */
const LOCAL_FIELDS = new Set(
  `apiversion kind metadata resources bases components namespace labels commonlabels commonannotations images imagetags
  replicas replacements patches patchesstrategicmerge patchesjson6902 configmapgenerator secretgenerator generatoroptions
  buildmetadata`.split(/\s+/),
);
/** Kustomize's own annotations can keep an object out of the output, where others may still refer to it. */
const KUSTOMIZES_OWN = /config\.kubernetes\.io/;
/** YAML's ways to write a text without its letters. */
const ESCAPED = /\\[xuU]0*[2-7][\da-fA-F]|[\w.]\\[\r\n]|!!binary/;
/** These refer by namespace too, and any object that came from that namespace changes the outcome. */
const NAMESPACED_REFERENCES = ['subjects', 'webhooks'];

/** Undefined for an overlay that must be built alone. It must ask for origins already, so that joining adds nothing. */
export async function joinable(tree: Tree, overlay: Overlay): Promise<Joinable | undefined> {
  const { edited } = overlay;
  if (!edited || overlay.error || !isFullySeen(overlay) || !equal(edited.buildMetadata, ORIGINS)) return undefined;
  const files = new Map<string, Uint8Array>([[overlay.file, Buffer.from(stringifyJson(edited))]]);
  const kustomizations = [edited];
  try {
    for (const file of overlay.inputs) {
      if (file === overlay.file || !(await tree.has(file))) continue;
      files.set(file, await tree.read(file));
      if (KUSTOMIZATION_FILES.includes(basename(file))) kustomizations.push(await readKustomization(tree, file));
    }
  } catch (error) {
    if (error instanceof ManifestError) return undefined;
    throw error;
  }
  const isLocal = kustomizations.flatMap(Object.keys).every((key) => LOCAL_FIELDS.has(folded(key)));
  const isPlain = [...files.values()]
    .map((content) => decodeText(content) ?? '')
    .every((text) => !KUSTOMIZES_OWN.test(text) && !ESCAPED.test(text));
  return isLocal && isPlain ? { tree, overlay, files } : undefined;
}

/** What each overlay gives when it is built alone and may load any file, or undefined where that is not certain. */
export async function buildJointly(
  tree: Tree,
  members: readonly Joinable[],
  parsed?: ParsedDocuments,
): Promise<(ManifestFile | undefined)[]> {
  // No file can name it, so no overlay can reach another's folder.
  const mark = `joint-${crypto.randomUUID()}`;
  const output = await inSandbox(tree, undefined, async (sandbox) => {
    const resources = members.map(({ overlay, files }, index) => {
      // Each overlay has its own copy of the tree.
      const copy = `${mark}-${index}`;
      for (const [file, content] of files) writeWithFolders(sandbox.pathOf(file, copy), content);
      return slashedPath(sandbox.scratch(), sandbox.pathOf(overlay.path, copy));
    });
    writeFileSync(sandbox.scratch('kustomization.yaml'), stringifyJson({ resources, buildMetadata: ORIGINS }));
    const flags = members.some(({ overlay }) => overlay.reachesUp) ? [LOAD_ANY_FILE] : [];
    return runKustomize(sandbox, [sandbox.scratch(), ...flags]);
  });
  if (output?.status !== 0) return [];

  const origin = new RegExp(`^( +(?:path|configuredIn): )${mark}-(\\d+)/(.+)$`, 'm');
  const byMember = groupedBy(splitDocuments(output.stdout), ({ text }) => members[Number(origin.exec(text)?.[2])]);
  if (byMember.has(undefined)) return [];
  const results: ManifestFile[] = [];
  for (const member of members) {
    const { path: folder, file } = member.overlay;
    // A build of the overlay alone spells an origin from the overlay's folder.
    const respelled = (path: string): string => slashedPath(folder, join(parse(folder).root, path));
    const texts = (byMember.get(member) ?? []).map(({ text }) =>
      text.replace(origin, (_line, key: string, _index, path: string) => key + respelled(path)),
    );
    const result = readRendered([{ text: texts.join('---\n'), file: member.tree.nameOf(file) }], parsed);
    if (objectsOf(result).length !== texts.length || texts.some((text) => text.includes(mark))) return [];
    results.push(result);
  }
  const holders = groupedBy(
    results.flatMap((result) => objectsOf(result).map((object) => ({ name: refOf(object).name, result }))),
    ({ name }) => name,
  );
  return results.map((result) => {
    const isOthers = (text: string): boolean => holders.get(text)?.some((each) => each.result !== result) ?? false;
    return objectsOf(result).every((object) => isUndisturbed(object, isOthers)) ? result : undefined;
  });
}

/** A reference that Kustomize took to mean another overlay's object now holds that object's name. */
function isUndisturbed(object: JsonObject, isOthersName: (text: string) => boolean): boolean {
  return !NAMESPACED_REFERENCES.some((field) => field in object) && !scalarsIn(object).some(isOthersName);
}

function objectsOf({ manifests, encrypted = [] }: ManifestFile): JsonObject[] {
  return [...manifests, ...encrypted].map(({ object }) => object);
}
