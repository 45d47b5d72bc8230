import { dirname, isAbsolute, resolve } from 'node:path';
import type { ManifestFile } from '../../../shared/release/manifest/read-manifests.ts';
import { parseJson, stringifyJson } from '../../../shared/value/json-text.ts';
import { type JsonObject, objectsIn, stringIn, stringsIn } from '../../../shared/value/json.ts';
import { readRendered } from '../../render/rendered.ts';
import { CannotRender } from '../../system/files/cannot-render.ts';
import { folderAt } from './folder.ts';
import type { SourceContext } from './source-context.ts';

const PLAIN_IMPORT = /\bimport(str|bin)?\s*(?:'([^'\\]*)'|"([^"\\]*)")/g;
/** An import's path is a literal, so it starts with one of these, or a comment stands before it. */
const ANY_IMPORT = /\bimport(?:str|bin)?\s*(?:['"@#]|\/[/*]|\|\|\|)/g;

/** Follows a program's imports. It is evaluated only if all of them are known and lie in the repository. */
export async function readJsonnet(
  file: string,
  settings: JsonObject,
  context: SourceContext,
): Promise<() => Promise<ManifestFile>> {
  const { root, tree, inputs, expand, parsed } = context;
  const libraries = [dirname(file), ...stringsIn(settings, 'libs').flatMap((path) => folderAt(root, path) ?? [])];
  const variables = [...variableFlags(settings, 'extVars', 'ext'), ...variableFlags(settings, 'tlas', 'tla')].map(
    ({ flag, name, value }) => ({ flag, text: `${name}=${expand(value)}` }),
  );
  const [files, programs] = [new Set([file]), new Set([file])];
  let isFullySeen = !variables.some(({ flag, text }) => flag.endsWith('code') && text.includes('import'));
  for (const program of programs) {
    const text = await tree.readText(program);
    const imports = [...text.matchAll(PLAIN_IMPORT)];
    isFullySeen &&= imports.length === (text.match(ANY_IMPORT)?.length ?? 0);
    for (const [, asData, single, path = single ?? ''] of imports) {
      isFullySeen &&= !path.includes('import');
      for (const candidate of [dirname(program), ...libraries].map((folder) => resolve(folder, path))) {
        const isInside = !isAbsolute(path) && tree.mayReach(file, candidate);
        isFullySeen &&= isInside;
        if (isInside) inputs.addFiles([candidate]);
        if (!isInside || (await tree.follow(candidate))?.type !== 'file') continue;
        files.add(candidate);
        if (!asData) programs.add(candidate);
      }
    }
  }

  return async () => {
    const name = tree.nameOf(file);
    if (!isFullySeen) throw new CannotRender('an import is not a plain path within the repository', name);
    const { inSandbox } = await import('../../render/sandbox.ts');
    return inSandbox(tree, file, async (sandbox) => {
      for (const each of files) await sandbox.copy(each);
      const result = await sandbox.run('jsonnet', [
        ...libraries.flatMap((folder) => ['--jpath', sandbox.pathOf(folder)]),
        ...variables.flatMap(({ flag, text }) => [flag, text]),
        sandbox.pathOf(file),
      ]);
      if (!result) throw new CannotRender(`${name} needs the program jsonnet, which is not installed`, name);
      if (result.status !== 0) throw tree.error(file, `jsonnet failed: ${sandbox.explain(result).split('\n')[0]}`);
      const objects = [parseJson(result.stdout)].flat().filter((object) => object !== null);
      return readRendered(
        objects.map((object) => ({ text: stringifyJson(object), file: name })),
        parsed,
      );
    });
  };
}

function variableFlags(
  settings: JsonObject,
  key: string,
  prefix: string,
): { flag: string; name: string; value: string }[] {
  return objectsIn(settings, key).map((variable) => ({
    flag: `--${prefix}-${variable.code === true ? 'code' : 'str'}`,
    name: stringIn(variable, 'name') ?? '',
    value: stringIn(variable, 'value') ?? '',
  }));
}
