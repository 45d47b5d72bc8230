import { dirname, join, relative, sep } from 'node:path';
import {
  ManifestError,
  type ManifestFile,
  NO_MANIFEST,
  readManifests,
} from '../../../shared/release/manifest/read-manifests.ts';
import { renderingOf } from '../../../shared/release/rendering.ts';
import { directoryFilter } from '../../../shared/tools/argocd/source.ts';
import { getIn, type JsonObject, objectIn } from '../../../shared/value/json.ts';
import type { Render } from '../../render/renderer.ts';
import { slashedPath } from '../../system/files/path-pattern.ts';
import { readJsonnet } from './jsonnet.ts';
import type { SourceContext } from './source-context.ts';

const SKIP_MARKER = '+argocd:skip-file-rendering';

export async function readDirectory(source: JsonObject, folder: string, context: SourceContext): Promise<Render> {
  const { tree, inputs } = context;
  const takes = directoryFilter(source);
  const reads = (file: string): boolean => takes(slashedPath(folder, file));
  const unfiltered = directoryFilter({ directory: { recurse: getIn(source, 'directory', 'recurse') === true } });
  const isFiltered = (file: string): boolean => unfiltered(relative(folder, file).replaceAll(sep, '/')) && !reads(file);
  inputs.addFolder(folder, reads).addLeftOut(folder, isFiltered);
  const files = await filesIn(folder, reads, context);
  const programs = new Map<string, () => Promise<ManifestFile>>();
  for (const file of files.filter((each) => each.endsWith('.jsonnet'))) {
    programs.set(file, await readJsonnet(file, objectIn(source, 'directory', 'jsonnet') ?? {}, context));
  }
  return async () => {
    const read: ManifestFile[] = [];
    for (const file of files) {
      const text = await tree.readText(file);
      if (!text.includes(SKIP_MARKER)) read.push((await programs.get(file)?.()) ?? manifestsIn(text, file, context));
    }
    return renderingOf(read);
  };
}

/** Argo CD follows a link to a file, but none to a folder, and passes over one that leads nowhere. */
async function filesIn(folder: string, reads: (file: string) => boolean, { tree }: SourceContext): Promise<string[]> {
  const top = (await tree.follow(folder))?.path ?? folder;
  const files = [];
  for (const file of await tree.walk(folder)) {
    if (await tree.isMissingSubmodule(file)) {
      if (file === folder || reads(join(file, 'any.yaml'))) files.push(file);
    } else if (reads(file) && (await tree.has(file))) {
      if ((await tree.follow(dirname(file)))?.path === join(top, relative(folder, dirname(file)))) files.push(file);
    }
  }
  return files;
}

/** YAML that is no object is passed over, unless its text looks like one. */
function manifestsIn(text: string, path: string, { tree, parsed }: SourceContext): ManifestFile {
  const looksLikeObject = ['apiVersion:', 'kind:', 'metadata:'].every((key) => text.includes(key));
  if (/^apiVersion: *["']?kustomize\.config\.k8s\.io\//m.test(text) && /^kind:/m.test(text)) {
    throw tree.error(
      path,
      'a directory source takes a kustomization for an object, which no cluster serves: exclude it',
    );
  }
  try {
    const file = readManifests(text, { file: tree.nameOf(path), parsed });
    if (file.skipped !== NO_MANIFEST || !looksLikeObject) return file;
    throw tree.error(
      path,
      'Argo CD takes it for an object because it mentions apiVersion, kind and metadata, but it is none',
    );
  } catch (error) {
    const mustParse = looksLikeObject || /^kind:/m.test(text) || path.endsWith('.json');
    if (error instanceof ManifestError && !mustParse) return { manifests: [] };
    throw error;
  }
}
