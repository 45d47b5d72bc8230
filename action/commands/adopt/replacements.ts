// Finds the written values that a rendered one may come from, by their text alone.
import { fieldName } from '../../../shared/apiserver/fields/path.ts';
import { equal, getIn, isObject, type Json, type Scalar, stringIn } from '../../../shared/value/json.ts';
import { documentsIn, type Keys } from '../../../shared/value/yaml/edit.ts';
import { hasMembers } from '../../../shared/value/yaml/write.ts';
import type { Proposal } from './draft.ts';
import type { HotFix } from './hot-fix.ts';

export type Changes = Proposal['changes'];
export type Member = readonly [at: Keys, value: Json];

export interface Image {
  readonly name: string;
  readonly tag?: string;
  readonly digest?: string;
}

const WORD_CHARACTER = /[\p{L}\p{N}]/u;

/** All that a value holds, at any depth, and in the texts that hold YAML. */
export function membersIn(value: Json, at: Keys = []): Member[] {
  const [inner = value] = typeof value === 'string' && /: .*\n/.test(value) ? documentsIn(value) : [];
  if (!hasMembers(inner)) return [];
  const entries = Array.isArray(inner) ? [...inner.entries()] : Object.entries(inner);
  return entries.flatMap(([key, member]) => [[[...at, key], member] as const, ...membersIn(member, [...at, key])]);
}

export function imageOf(text: Json | undefined): Image | undefined {
  const [, name, tag, digest] = (typeof text === 'string' && /^([^@]+?)(?::([^:/@]+))?(?:@(.+))?$/.exec(text)) || [];
  return name ? { name, tag, digest } : undefined;
}

/** The ways to put the live value in place of the old one, the likeliest first. */
export function replacementsIn(members: readonly Member[], fix: HotFix): Changes[] {
  const [old, live] = narrowed(fix.old, fix.live);
  const isImage = fix.path.at(-1) === 'f:image';
  const found = members.flatMap(([at, value]): { at: Keys; changes: Changes; isWhole?: boolean }[] => {
    if (fix.old !== undefined && equal(value, fix.old)) return [{ at, changes: [[at, fix.live]], isWhole: true }];
    if (isImage && isObject(value)) return imageChanges(at, value, fix).map((changes) => ({ at, changes }));
    if (!isScalar(value) || !isScalar(old) || !isScalar(live)) return [];
    return textsFor(String(value), String(old), String(live)).map((text) => {
      return { at, changes: [[at, typedLike(value, text)]], isWhole: String(value) === String(old) };
    });
  });
  return likeliestFirst(found, fix).map(({ changes }) => changes);
}

/** By how many words their keys share with the object's name and the field's path. The field's own name counts most. */
export function likeliestFirst<T extends { at: Keys; isWhole?: boolean }>(found: readonly T[], fix: HotFix): T[] {
  const wordsOf = (text: string): string[] =>
    (text.match(/[A-Z]?[a-z]{3,}|[A-Z]{3,}/g) ?? []).map((word) => word.toLowerCase().replace(/s$/, ''));
  const names = fix.path.filter((step) => !['f:spec', 'f:template', 'f:value'].includes(step));
  const own = new Set(wordsOf(names.at(-1) ?? '').filter((word) => word !== 'name'));
  const near = new Set(wordsOf([fix.edit.object.name, ...names.map((step) => fieldName(step) ?? step)].join(' ')));
  const score = ({ at, isWhole }: T): number =>
    [...new Set(wordsOf(at.join(' ')))].reduce(
      (sum, word) => sum + (own.has(word) ? 4 : near.has(word) ? 2 : -0.1),
      isWhole ? 1 : 0,
    );
  return found.toSorted((a, b) => score(b) - score(a));
}

/** A list that is one value to the server, such as a container's arguments, often differs in one item. */
function narrowed(old: Json | undefined, live: Json | undefined): (Json | undefined)[] {
  if (!Array.isArray(old) || !Array.isArray(live) || old.length !== live.length) return [old, live];
  const [at, other] = [...old.keys()].filter((each) => !equal(old[each], live[each]));
  return at === undefined || other !== undefined ? [old, live] : [old[at], live[at]];
}

/** A written text may be a part of the rendered one, as a tag is, or hold it, as `LEVEL=info` does. */
function textsFor(written: string, old: string, live: string): string[] {
  if (written === old) return [live];
  const parts = placesOf(written, old).flatMap((start) => {
    const [before, after] = [old.slice(0, start), old.slice(start + written.length)];
    const fits = live.length > before.length + after.length && live.startsWith(before) && live.endsWith(after);
    return fits ? live.slice(before.length, live.length - after.length) : [];
  });
  const wholes = placesOf(old, written)
    .filter((start) => written[start - 1] === '=')
    .map((start) => written.slice(0, start) + live + written.slice(start + old.length));
  return [...parts, ...wholes];
}

/** Where a text stands in another as whole words. */
function placesOf(part: string, whole: string): number[] {
  const places: number[] = [];
  for (let at = part ? whole.indexOf(part) : -1; at >= 0; at = whole.indexOf(part, at + 1)) {
    if (!WORD_CHARACTER.test(whole.charAt(at - 1) + whole.charAt(at + part.length))) places.push(at);
  }
  return places;
}

/** Charts spell an image as a map, whose tag may be left to the chart's own version. */
function imageChanges(at: Keys, written: Json, fix: HotFix): Changes[] {
  const [old, live] = [imageOf(fix.old), imageOf(fix.live)];
  const key = ['repository', 'name', 'image'].find((each) => {
    const name = getIn(written, each);
    return typeof name === 'string' && `/${old?.name}`.endsWith(`/${name}`);
  });
  if (!old || !live || !key || at.includes('containers') || at.includes('images')) return [];
  const registry = old.name.slice(0, -(stringIn(written, key) ?? '').length);
  const [host = '', ...path] = live.name.split('/');
  const names: Record<string, string> = live.name.startsWith(registry)
    ? { [key]: live.name.slice(registry.length) }
    : { registry: host, [key]: path.join('/') };
  const versions =
    getIn(written, 'digest') === undefined
      ? { tag: [live.tag, live.digest].filter(Boolean).join('@') }
      : { tag: live.tag ?? '', digest: live.digest ?? '' };
  const isMoved = (name: string): boolean =>
    name in names ? old.name !== live.name : old.tag !== live.tag || old.digest !== live.digest;
  const changed = Object.entries({ ...names, ...versions }).filter(
    ([name, value]) => isMoved(name) && value !== getIn(written, name),
  );
  return [changed.map(([name, value]) => [[...at, name], value])];
}

function typedLike(written: Scalar, text: string): Scalar {
  if (typeof written === 'number' && /^(?:0|[1-9]\d{0,5})$/.test(text)) return Number(text);
  return typeof written === 'boolean' && /^(?:true|false)$/.test(text) ? text === 'true' : text;
}

function isScalar(value: Json | undefined): value is Scalar {
  return value !== undefined && typeof value !== 'object';
}
