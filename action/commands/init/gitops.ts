import type { GroupKind } from '../../../shared/apiserver/meta/object-ref.ts';
import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import type { Tree } from '../../system/files/tree.ts';

/** The first file that declares an object of one of these kinds. It goes by the text, which may be a chart's template. */
export async function findDeclaration(
  tree: Tree,
  files: readonly string[],
  kinds: readonly GroupKind[],
): Promise<{ file: string; kind: string } | undefined> {
  for (const file of files.filter((each) => /\.(?:ya?ml|json)$/.test(each))) {
    for (const document of (await textOf(tree, file)).split(/^---/m)) {
      // Deeper in a YAML document, the same two keys are a reference or a patch's target.
      const [apiVersion, kind] = ['apiVersion', 'kind'].map(
        (key) => new RegExp(`(?:^${key}|"${key}"\\s*): *["']?([\\w./-]+)`, 'm').exec(document)?.[1],
      );
      const found = kinds.find((each) => each.kind === kind && apiVersion?.startsWith(`${each.group}/`));
      if (found) return { file: tree.nameOf(file), kind: found.kind };
    }
  }
  return undefined;
}

async function textOf(tree: Tree, file: string): Promise<string> {
  try {
    return await tree.readText(file);
  } catch (error) {
    if (error instanceof ManifestError) return '';
    throw error;
  }
}
