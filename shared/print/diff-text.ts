import { describeRef } from '../apiserver/meta/object-ref.ts';
import type { Paint, Style } from './paint.ts';
import { printable } from './printable.ts';
import { diffLines } from './values.ts';
import type { ObjectReport, Outcome, Report } from '../release/report/report.ts';

const SIGN_STYLES = { '-': 'red', '+': 'green', ' ': 'dim' } as const;

/** Whether the object differs from its manifest, or might. */
export function differs({ outcome }: { readonly outcome: Outcome }): boolean {
  return outcome !== 'unchanged' && outcome !== 'skipped';
}

/** The live value of each field that differs (`-`) and the manifest's (`+`). Objects that agree are left out. */
export function printedDiff({ objects }: Report, paint: Paint): string {
  return objects
    .filter(({ outcome }) => outcome !== 'unchanged')
    .flatMap(linesOf)
    .map(([style, text]) => `${paint(style, printable(text))}\n`)
    .join('');
}

function linesOf(object: ObjectReport): [Style, string][] {
  const { cluster, outcome, reason, changes, conflicts, overwrites } = object;
  const state = outcome === 'create' ? 'not in the cluster' : [outcome, reason].filter(Boolean).join(': ');
  const remark = changes.length > 0 && outcome !== 'create' && reason === undefined ? '' : `: ${state}`;
  const holders = new Map([...conflicts, ...overwrites].map(({ path, manager }) => [path, manager]));
  return [
    ['bold', `${describeRef(object)}${cluster ? ` in ${cluster}` : ''}${remark}`],
    ...changes.flatMap((change) =>
      Array.from(diffLines(change), ({ sign, text }, index): [Style, string] => {
        const holder = index === 0 ? holders.get(change.path) : undefined;
        return [SIGN_STYLES[sign], `${sign} ${text}${holder === undefined ? '' : `  # ${holder}`}`];
      }),
    ),
  ];
}
