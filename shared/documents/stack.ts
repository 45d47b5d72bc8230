import { describeRef, refKey } from '../apiserver/meta/object-ref.ts';
import { badRequest, invalid, tooLarge } from '../apiserver/meta/status.ts';
import { LIMITS } from '../limits.ts';
import { getIn, isObject, type Json, type JsonObject, objectIn, objectsIn, stringIn, withIn } from '../value/json.ts';
import { leavesOf } from './apply.ts';
import { type DocumentKind, type DocumentRef, documentRef, MEMBER_KINDS } from '../apiserver/meta/document-kinds.ts';
import {
  type PartialDocument,
  preconditionsIn,
  readPartial,
  requireFewEnvValues,
  requireIdentity,
  requireListable,
  unknownKeys,
} from './partial.ts';

export interface Member extends PartialDocument {
  /** As a manifest of its own would spell it. */
  readonly body: JsonObject;
  /** Map keys and list positions that lead to it in the stack's body. */
  readonly at: readonly (string | number)[];
}

export interface StackBody {
  readonly members: readonly Member[];
  readonly resourceVersions: readonly string[];
}

/** The keys under which members can stand, in `spec` or beside it, each with the kind that it implies. */
const LISTS: Readonly<Record<string, DocumentKind | undefined>> = {
  apps: 'App',
  databases: 'Database',
  items: undefined,
  members: undefined,
  resources: undefined,
};
const KEYS = ['kind', 'apiVersion', 'metadata', 'spec', 'status', ...Object.keys(LISTS)];

/** The field manager of all that a stack sets, whoever applies it. */
export function stackManager(name: string): string {
  return `stack:${name}`;
}

/** Checks a body. What it does not understand it refuses, since an overlooked member would be deleted. */
export function readStack(given: Json, ref: DocumentRef): StackBody {
  const body = Array.isArray(given) ? { items: given } : given;
  if (!isObject(body)) throw badRequest('a stack must be an object, or a list of documents');
  requireIdentity(body.kind === 'List' ? { ...body, kind: ref.kind } : body, ref);
  const spec = objectIn(body, 'spec') ?? {};
  const errors = [...unknownKeys(body, KEYS, ''), ...unknownKeys(spec, Object.keys(LISTS), '/spec')];
  if (errors.length > 0) throw invalid(ref, ref.name, errors);

  const places = Object.keys(LISTS)
    .flatMap((key) => [['spec', key], [key]])
    .filter((keys) => getIn(body, ...keys) != null);
  if (places.length === 0) throw badRequest('a stack lists its members under spec.apps and spec.databases');
  const members = places.flatMap((keys) => membersAt(keys, getIn(body, ...keys)));
  requireMemberCount(members.length);
  const seen = new Set<string>();
  for (const member of members) {
    if (seen.has(refKey(member.ref))) throw badRequest(`the stack lists ${describeRef(member.ref)} twice`);
    seen.add(refKey(member.ref));
  }
  const contents = members.map(({ sent }) => sent);
  requireListable(ref, contents.map(leavesOf));
  requireFewEnvValues(describeRef(ref), contents);
  return { members, resourceVersions: preconditionsIn(body) };
}

/** The members that a stored stack has, or may have if its last write did not finish. */
export function membersOf(stack: JsonObject | undefined): DocumentRef[] {
  return objectsIn(stack, 'status', 'members').flatMap((member) => {
    const kind = MEMBER_KINDS.find((each) => each === member.kind);
    return kind ? [documentRef(kind, stringIn(member, 'name') ?? '')] : [];
  });
}

export function withMembers(stack: JsonObject, members: readonly DocumentRef[]): JsonObject {
  const listed = members.map(({ kind, name }) => ({ kind, name }));
  return withIn(stack, ['status', 'members'], listed);
}

export function droppedMembers(stack: JsonObject | undefined, listed: readonly PartialDocument[]): DocumentRef[] {
  const kept = new Set(listed.map(({ ref }) => refKey(ref)));
  return membersOf(stack).filter((ref) => !kept.has(refKey(ref)));
}

function membersAt(keys: readonly string[], list: Json | undefined): Member[] {
  const implied = LISTS[keys.at(-1) ?? ''];
  if (!Array.isArray(list) && !(implied && isObject(list))) throw badRequest(`"${keys.join('.')}" must be a list`);
  const entries = Array.isArray(list) ? [...list.entries()] : Object.entries(list);
  requireMemberCount(entries.length);
  return entries.map(([key, entry]) => {
    const at = [...keys, key];
    const { name: shortName, ...body } = isObject(entry) ? entry : {};
    const kind = MEMBER_KINDS.find((each) => each === (implied ?? body.kind));
    const name = typeof key === 'string' ? key : (shortName ?? getIn(body, 'metadata', 'name'));
    if (!isObject(entry) || !kind || (body.kind ?? kind) !== kind || typeof name !== 'string') {
      throw badRequest(`"${at.join('.')}" must be a named ${implied ?? 'App or Database'}`);
    }
    const member = readPartial(body, documentRef(kind, name));
    return { ...member, at, body: withIn({ ...body, kind }, ['metadata', 'name'], name) };
  });
}

function requireMemberCount(count: number): void {
  if (count > LIMITS.batchObjects) throw tooLarge(`the stack is over the limit of ${LIMITS.batchObjects} members`);
}
