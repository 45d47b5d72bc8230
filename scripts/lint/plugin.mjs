// The linter's rule that imports go down the layers only. It sees type imports, re-exports and import() too.
import { dirname, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { LAYERS } from './layers.mjs';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** A ladder's name for one of its folder's entries. */
function entryOf(ladder, [name, ...below]) {
  return below.length > 0 || ladder.flat().includes(name) ? name : '*';
}

/** Why `file` may not import `specifier`, if it may not. Imports across parts have a rule of their own. */
export function refusalOf(file, specifier) {
  if (!specifier.startsWith('.')) return undefined;
  const paths = [file, resolve(dirname(file), specifier)].map((path) => relative(ROOT, path).split(sep));
  const depth = paths[0].findIndex((name, at) => name !== paths[1][at]);
  const folder = paths[0].slice(0, depth).join('/');
  const ladder = LAYERS[folder];
  if (!ladder) return undefined;
  const [from, to] = paths.map((path) => {
    const entry = entryOf(ladder, path.slice(depth));
    return { name: path[depth], entry, rung: ladder.findIndex((entries) => entries.includes(entry)) };
  });
  const unplaced = [from, to].find(({ rung }) => rung < 0);
  if (unplaced) return `${folder}/${unplaced.name} has no rung in scripts/lint/layers.mjs.`;
  if (to.rung < from.rung || to.entry === from.entry) return undefined;
  return `${from.name} may not import ${to.name}, which is not below it.`;
}

const downward = {
  create(context) {
    const check = ({ source }) => {
      const message = typeof source?.value === 'string' && refusalOf(context.filename, source.value);
      if (message) context.report({ node: source, message });
    };
    const imports = ['ImportDeclaration', 'ImportExpression', 'TSImportType'];
    const reexports = ['ExportNamedDeclaration', 'ExportAllDeclaration'];
    return Object.fromEntries([...imports, ...reexports].map((type) => [type, check]));
  },
};

export default { meta: { name: 'layers' }, rules: { downward } };
