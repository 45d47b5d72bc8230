import type { Path } from '../../apiserver/fields/path.ts';
import { pathOfKeys, schemaAt } from '../../apiserver/merge/place.ts';
import { refOf, sameKind, SECRET } from '../../apiserver/meta/object-ref.ts';
import type { Schema } from '../../apiserver/schema/schema.ts';
import type { Manifest, UnknownValue } from '../../release/manifest/manifest.ts';
import type { Obstacle } from '../../release/report/report.ts';

export type UnknownField = Omit<UnknownValue, 'at'> & { readonly path: Path };

const IDENTITY = ['', 'apiVersion', 'kind', 'metadata', 'metadata/name', 'metadata/namespace'];

/** Why it cannot even be told which object a manifest names. */
export function unknownIdentity({ unknownValues = [] }: Manifest): Obstacle | undefined {
  const why = unknownValues.find(({ at }) => IDENTITY.includes(at.join('/')))?.reason;
  if (why === undefined) return undefined;
  return { outcome: 'unknown', reason: `its name or kind cannot be known before deployment: ${why}` };
}

/** Whether an unknown value is the one that was deployed before, provided that the base spells it alike. */
export function isAsBefore({ isStable, from }: Pick<UnknownValue, 'isStable' | 'from'>, base?: Manifest): boolean {
  return isStable === true && (from === undefined || base?.unknownValues?.some((each) => each.from === from) === true);
}

/** The fields whose values cannot be known. An unknown key leaves its whole map or list in doubt. */
export function unknownFields({ object, unknownValues = [] }: Manifest, schema: Schema): UnknownField[] {
  return unknownValues.map(({ at, reason, isStable, from }) => {
    const isSecretText = at[0] === 'stringData' && sameKind(refOf(object), SECRET);
    const path = pathOfKeys(object, isSecretText ? ['data', ...at.slice(1)] : at, schema);
    return { path: path.slice(0, path.length - stepsOfKey(at, path, schema)), reason, isStable, from };
  });
}

/** How many of the last steps depend on the unknown text. */
function stepsOfKey(at: UnknownValue['at'], path: Path, rootSchema: Schema): number {
  const last = String(at.at(-1));
  if (last.includes('${') || path.at(-1)?.startsWith('v:')) return 1;
  const { list } = schemaAt(rootSchema, path.slice(0, -2));
  return path.at(-2)?.startsWith('k:') && list?.keys.includes(last) ? 2 : 0;
}
