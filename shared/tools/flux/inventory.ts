import type { Manifest } from '../../release/manifest/manifest.ts';
import { refOf, sameKind } from '../../apiserver/meta/object-ref.ts';
import { matchesWildcard } from '../../value/text/wildcard.ts';
import { getIn, type JsonObject, objectsIn, stringIn } from '../../value/json.ts';

/** The hash that Kustomize puts after a generated object's name. */
export const NAME_HASH = /-[bcdfghkmt245-9]{10}$/;

/** The objects that a Kustomization or HelmRelease last deployed, if its status has the list. */
export function inventoryOf(owner: JsonObject): Manifest[] | undefined {
  if (!getIn(owner, 'status', 'inventory')) return undefined;
  return objectsIn(owner, 'status', 'inventory', 'entries').map((entry) => {
    const [, namespace = '', written = '', group = '', kind = ''] =
      /^([^_]*)_(.*)_([^_]*)_([^_]*)$/.exec(stringIn(entry, 'id') ?? '') ?? [];
    const apiVersion = [group, stringIn(entry, 'v')].filter(Boolean).join('/');
    return { object: { apiVersion, kind, metadata: { name: written.replaceAll('__', ':'), namespace } } };
  });
}

/** Without the entries that may be one of those manifests whose name is not known, lest they seem to be pruned. */
export function withoutPossibleMatches(inventory: readonly Manifest[], manifests: readonly Manifest[]): Manifest[] {
  const unsettled = manifests
    .filter(({ unknownValues }) => unknownValues?.some(({ at }) => /^metadata\/name(?:space)?$/.test(at.join('/'))))
    .map(({ object }) => refOf(object));
  const mayBe = (written: string, name: string): boolean =>
    written === '' || matchesWildcard(written.replace(/\$\{.*\}/, '*').replace(NAME_HASH, '-*'), name);
  return inventory.filter(({ object }) => {
    const entry = refOf(object);
    const mayMatch = ({ namespace, name }: typeof entry): boolean =>
      mayBe(name, entry.name) && (entry.namespace === '' || mayBe(namespace, entry.namespace));
    return !unsettled.some((ref) => sameKind(ref, entry) && mayMatch(ref));
  });
}
