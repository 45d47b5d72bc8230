import { isDocument } from '../../apiserver/meta/document-kinds.ts';
import { refOf, sameKind, SECRET } from '../../apiserver/meta/object-ref.ts';
import type { Manifest } from '../../release/manifest/manifest.ts';
import { digestOf } from '../../release/report/ids.ts';
import { maskEnv } from '../../release/secret/env.ts';
import { SecretTexts } from '../../release/secret/made-from.ts';
import { maskSecret } from '../../release/secret/mask.ts';
import { canonicalJson } from '../../value/json-text.ts';
import { equal, isObject, type Json, memberAt } from '../../value/json.ts';

type Place = readonly (string | number)[];

/** Stands for what a change does to one manifest. Secrets' values and random ones are no part of it. */
export function editsDigest(base: Manifest | undefined, head: Manifest | undefined): string {
  const sides = [base, head];
  const unsettled = new Set(sides.flatMap((side) => side?.unknownValues ?? []).map(({ at }) => at.join('\n')));
  const texts = new SecretTexts({ known: sides.flatMap((side) => side?.secrets ?? []) });
  const [before, after] = sides.map((side): Json | undefined => {
    if (!side) return undefined;
    const ref = refOf(side.object);
    const object = sameKind(ref, SECRET)
      ? maskSecret(side.object)
      : isDocument(ref)
        ? maskEnv(side.object, [])
        : side.object;
    return texts.inFinding({ object }, new Set(['object'])).object as Json;
  });
  const edits: Json[] = [];
  const compare = (was: Json | undefined, is: Json | undefined, at: Place): void => {
    if (unsettled.has(at.join('\n')) || equal(was, is)) return;
    const members = new Set([was, is].flatMap(membersOf));
    if (membersOf(is).length === 0) edits.push([[...at], is === undefined ? [] : [is]]);
    else for (const member of members) compare(memberAt(was, member), memberAt(is, member), [...at, member]);
  };
  compare(before, after, []);
  return digestOf(edits.map((edit) => canonicalJson(edit)).sort());
}

function membersOf(value: Json | undefined): (string | number)[] {
  return Array.isArray(value) ? [...value.keys()] : isObject(value) ? Object.keys(value) : [];
}
