/** Objects that hold a Secret's value, and changes to them, for tests that look for the value in reports. */
import fc from 'fast-check';
import { printedDiff } from '../../shared/print/diff-text.ts';
import { painter } from '../../shared/print/paint.ts';
import { FORMATS, printedReport } from '../../shared/print/print-report.ts';
import { CHECK_FAILS_ON } from '../../shared/release/report/gate.ts';
import type { Report } from '../../shared/release/report/report.ts';
import { core, deployment, withMetadata } from './world.ts';

export const MARK = 'marker-s3cr3t';
export const VARIABLE = '${PASS}';

const database = (data: any, more = {}) => core('ConfigMap', 'db', { data, ...more });
const env = (...names: string[]) => deployment({ container: { env: names.map((name) => ({ name, value: 'x' })) } });

/** Where an object holds a text. `edit` is a part of it that the change alters. */
export const PLACES: Record<string, (text: string, edit: string) => any> = {
  value: (text, edit) => database({ url: `pg://app:${text}@${edit}` }),
  file: (text, edit) => database({ file: `password=${text}\nhost=${edit}\n` }),
  key: (text, edit) => database({ [text]: edit }),
  immutable: (text, edit) => database({ text, edit }, { immutable: true }),
  annotation: (text, edit) => withMetadata(database({}), { annotations: { note: `${text} ${edit}` } }),
  argument: (text, edit) => deployment({ container: { args: [`--password=${text}`, edit] } }),
  'list key': (text, edit) => (edit === 'old' ? env(text, 'a') : env('a', text, edit)),
  selector: (text, edit) => deployment({ selector: { matchLabels: { app: `${text}-${edit}` } } }),
  refused: (text, edit) => withMetadata(database({}), { labels: { note: edit === 'old' ? text : `${text}!` } }),
};

/** What the base and the head of the change have of the object. The cluster has `old`, with the marker. */
export const HISTORIES: Record<string, (at: (text: string, edit: string) => any, text: string) => [any, any]> = {
  edit: (at, text) => [at(text, 'old'), at(text, 'new')],
  'left alone': (at, text) => [at(text, 'old'), at(text, 'old')],
  'variable dropped': (at, text) => [at(text, 'old'), at('plain', 'new')],
  deleted: (at, text) => [at(text, 'old'), null],
  'base broken': () => ['{', null],
  'prune pending': () => [null, null],
  behind: (at) => [at('plain', 'new'), at('plain', 'new')],
};

export function outputsOf(report: Report): string {
  const printed = FORMATS.map((format) => printedReport(report, format, { command: 'check', failOn: CHECK_FAILS_ON }));
  return [...printed, printedDiff(report, painter(false))].join('\n');
}

const keyOf = (table: object) => fc.constantFrom(...Object.keys(table));

export const CASES = fc.record({ place: keyOf(PLACES), history: keyOf(HISTORIES), isHotFixed: fc.boolean() });

/** Whether a person can edit the part of the value that the change edits, and so take over all of it. */
export const canHotFix = (place: string) => /^(?:value|file|annotation|argument)$/.test(place);

/** Matches the marker in any case, and as base64. */
export const MARKED = new RegExp(`s3cr3t|${btoa(MARK).slice(0, 16)}`, 'i');
