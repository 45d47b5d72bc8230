import { structuredPatch } from 'diff';
import { refOf, sameKind, SECRET } from '../../../shared/apiserver/meta/object-ref.ts';
import { scalarsIn } from '../../../shared/value/json.ts';
import { slashedPath } from '../../system/files/path-pattern.ts';
import type { EditedFile } from './draft.ts';
import type { Adoption } from './search.ts';

/** `git apply` needs at least one line around an edit. */
const CONTEXTS = [3, 1];
const SHORTEST_SOUGHT = 4;
/** A Secret of a release that was not rendered, or a value that only its name gives away. */
const SECRET_LINE =
  /^.(?:\s*kind: *["']?Secret\b|\s*(?:stringData|secretGenerator):|.*(?:password|passwd|token|secret|api_?key)["']?\s*[:=] *[^\s{[|>#])/im;

/** The edits as `git apply` takes them. Undefined if the lines around them would show a Secret's value. */
export function patchOf({ root, files, parts }: Adoption): string | undefined {
  const secrets = parts
    .flatMap(({ manifests }) => manifests)
    .flatMap(({ object, secrets: used = [] }) => {
      if (!sameKind(refOf(object), SECRET)) return used;
      const encoded = scalarsIn(object.data);
      return [
        ...scalarsIn(object.stringData),
        ...encoded,
        ...encoded.map((each) => Buffer.from(each, 'base64').toString()),
      ];
    })
    .flatMap((value) => value.split('\n').map((line) => line.trim()))
    .filter(({ length }) => length >= SHORTEST_SOUGHT);
  const isSafe = (hunks: string): boolean => !SECRET_LINE.test(hunks) && !secrets.some((each) => hunks.includes(each));
  const patches = files.map((edited) => {
    const name = slashedPath(root, edited.file);
    const [from, to] = [`a/${name}`, `b/${name}`].map((path) => (/["\\]/.test(path) ? JSON.stringify(path) : path));
    const hunks = CONTEXTS.map((context) => hunksOf(edited, context)).find(isSafe);
    return hunks && `--- ${from}\n+++ ${to}\n${hunks}`;
  });
  return patches.length > 0 && patches.every(Boolean) ? patches.join('') : undefined;
}

function hunksOf({ before, after }: EditedFile, context: number): string {
  const { hunks } = structuredPatch('', '', before, after, undefined, undefined, { context });
  return hunks
    .flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
      ...lines,
    ])
    .map((line) => `${line}\n`)
    .join('');
}
