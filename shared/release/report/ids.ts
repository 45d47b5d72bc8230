// An id names a finding by what it is about, and by nothing that a rebase, a later run or another live source changes.
// It is made of the report alone, which holds no Secret's value.
import { canonicalJson, stringifyJson } from '../../value/json-text.ts';
import type { Json } from '../../value/json.ts';
import { sha256 } from '../../value/text/sha256.ts';
import { MASK } from '../secret/mask.ts';
import type { Collision, Drift, ObjectReport, Unchecked, Warning } from './report.ts';

/** With 128 bits, nobody can prepare two findings with one id, have the harmless one accepted, and push the other. */
const ID_LENGTH = 32;
const ID = new RegExp(`^[0-9a-f]{${ID_LENGTH}}$`);
export const AGE = /\d+ (?:second|minute|hour|day)s?/g;

export const ID_FORM = `${ID_LENGTH} hexadecimal digits, as the report shows them`;

export function isId(text: string): boolean {
  return ID.test(text);
}

export function digestOf(parts: readonly unknown[]): string {
  return sha256(stringifyJson(parts.map((part) => part ?? null))).slice(0, ID_LENGTH);
}

/** One id for several. It ends when one of them does, or another joins them. */
export function jointId(ids: readonly string[]): string {
  return digestOf(['joint', ...new Set(ids.toSorted())]);
}

/** Accepting it trusts the source. */
export function sourceId(address: string): string {
  return digestOf(['source', address]);
}

export function uncheckedId({ code, message }: Unchecked): string {
  return digestOf(['unchecked', code, message.replace(AGE, '')]);
}

/** `what`: the kind of finding, with its path and values. */
export function findingId(object: ObjectReport, what: readonly unknown[]): string {
  const { cluster, apiVersion, kind, namespace, name, file } = object;
  const group = apiVersion.includes('/') ? apiVersion.split('/')[0] : '';
  return digestOf([cluster, group, kind, namespace, name || file, ...what]);
}

/** Why something is unknown differs from one live source to the next. A refusal quotes lines, and amounts in use. */
export function whatOfOutcome({ outcome, apiVersion, reason = '', edits, warnings }: ObjectReport): unknown[] {
  const isRefused = apiVersion !== '' && (outcome === 'invalid' || outcome === 'conflict');
  // A value that cannot be known may replace a live edit, and the next one is another finding.
  const atRisk = warnings.filter(({ code, manager }) => code === 'unknown-value' && manager).map(whatOfWarning);
  return [outcome, isRefused ? reason.replace(/\d+/g, '') : '', edits, ...atRisk];
}

export function whatOfCollision(failure: string, collision: Collision): unknown[] {
  const { path, manager, time, live, desired } = collision;
  return [failure, path, manager, valuesOf(live, desired), hidesLiveValue(collision) ? time : undefined];
}

export function whatOfDrift({ path, type, manager, time, expected, live }: Drift): unknown[] {
  return ['drift', type, path, manager, valuesOf(live, expected), time];
}

export function whatOfWarning({ code, certain, path, message, time, live, desired }: Warning): unknown[] {
  return [code, certain, path, message.replace(AGE, ''), valuesOf(live, desired), time];
}

/** Then only the time of its manager's last write tells a new edit from the old one. */
export function hidesLiveValue({ path = '', live }: Pick<Warning, 'path' | 'live'>): boolean {
  return (path + valuesOf(live)).includes(MASK);
}

function valuesOf(...values: readonly (Json | undefined)[]): string {
  return canonicalJson(values.map((value) => (value === undefined ? [] : [value])));
}
