// A check notes in its commit status what it looked at. A recheck runs in another job, with other inputs and files, and
// may turn that status green only if it looked at the same.
import { basename } from 'node:path';
import { AGE } from '../../shared/release/report/ids.ts';
import type { Report } from '../../shared/release/report/report.ts';
import { digestOf } from './digest.ts';
import type { Inputs } from './inputs.ts';
import { OF_UNRENDERED } from './repeatable.ts';

export interface Scope {
  /** A digest of the inputs that bear on the verdict. */
  readonly inputs: string;
  /** A digest of the clusters, releases and files that were judged, and of what was left out. */
  readonly coverage: string;
}

/** `uncommitted`: the check read files that git does not hold, so no recheck can repeat it. */
export type CheckScope = Scope | 'uncommitted';

const UNCOMMITTED = 'reads uncommitted files';
const DIGEST_LENGTH = 10;

export function scopeOf({ token: _, live, kubeconfig, ...inputs }: Inputs, workspace: string, report: Report): Scope {
  // Two runners keep the same files in different folders.
  const given = JSON.stringify([inputs, live && basename(live), kubeconfig && basename(kubeconfig)], (_key, value) =>
    typeof value === 'string' && value.startsWith(workspace) ? value.slice(workspace.length) : (value as unknown),
  );
  const covered = [
    ...report.sources.map(({ cluster }) => cluster),
    ...report.objects.map(({ cluster, release, file, kind, outcome }) => [
      [cluster, release?.kind, release?.namespace, release?.name],
      [file, kind, outcome === 'skipped'],
    ]),
    // What refused the check may be out of the recheck's reach, so each gap counts by itself, apart from its ages.
    ...report.unchecked.map(({ code, message }) => ({ code, message: message.replace(AGE, '') })),
    // One webhook can answer about one object, and stay silent about the next.
    ...report.objects.flatMap(({ cluster, kind, namespace, name, warnings }) =>
      warnings.some(({ code }) => code === 'admission-webhook') ? { cluster, kind, namespace, name } : [],
    ),
  ].map((each) => JSON.stringify(each));
  const short = (text: string): string => digestOf(text).slice(0, DIGEST_LENGTH);
  return { inputs: short(given), coverage: short([...new Set(covered)].sort().join('\n')) };
}

/** Whether a run lacks an answer or a render that another with the same inputs may have had. */
export function mayHaveMissed({ askWebhooks }: Pick<Inputs, 'askWebhooks'>, { unchecked }: Report): boolean {
  return unchecked.some(({ code }) => OF_UNRENDERED.includes(code) || (askWebhooks && code === 'admission-webhook'));
}

export function printedScope(scope: CheckScope): string {
  return scope === 'uncommitted' ? UNCOMMITTED : `scope ${scope.inputs}-${scope.coverage}`;
}

/** Undefined for the status of a check that did not finish. */
export function scopeIn(description: string): CheckScope | undefined {
  if (description.endsWith(UNCOMMITTED)) return 'uncommitted';
  const [, inputs, coverage] = /scope (\w+)-(\w+)$/.exec(description) ?? [];
  return inputs && coverage ? { inputs, coverage } : undefined;
}
