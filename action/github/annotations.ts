import * as core from '@actions/core';
import { ManifestError } from '../../shared/release/manifest/read-manifests.ts';
import { describeFact } from '../../shared/print/findings.ts';
import { findingSections, type Group, groupClusters, type PlacedFinding } from '../../shared/print/grouping.ts';
import { printable, printableLines } from '../../shared/print/printable.ts';
import type { Gate } from '../../shared/release/report/gate.ts';
import { listed, shortened } from '../../shared/value/text/wording.ts';
import type { Report } from '../../shared/release/report/report.ts';
import { verdictOf } from '../../shared/release/report/verdict.ts';

/** GitHub shows ten errors and ten warnings of a step. One warning is kept for why there is no comment. */
const MOST = { error: 10, warning: 9 } as const;
const MESSAGE_LENGTH = 4000;

/** Marks findings on the lines of the files, as errors if they fail the gate. */
export function annotate(report: Report, gate: Gate): void {
  const sections = findingSections(groupClusters(report), verdictOf(report, gate));
  for (const level of ['error', 'warning'] as const) {
    const found = sections
      .filter(({ blocking }) => blocking === (level === 'error'))
      .flatMap(({ groups }) => groups.flatMap((group) => group.findings.map((finding) => ({ group, finding }))));
    for (const { group, finding } of found.slice(0, MOST[level])) {
      const [place] = finding.places;
      (level === 'error' ? core.error : core.warning)(messageOf(group, finding), {
        title: printable(shortened(`${finding.title}: ${group.name}`, 200)),
        file: place && printable(place.file),
        startLine: place?.line,
      });
    }
  }
}

/** Says why the step could not run, on the line at fault if there is one. */
export function annotateError(error: Error): void {
  const { file, line } = error instanceof ManifestError ? error : {};
  const message = printableLines(shortened((core.isDebug() && error.stack) || error.message, MESSAGE_LENGTH));
  core.error(message, { title: 'Fieldgate could not finish', file: file && printable(file), startLine: line });
}

function messageOf({ name, clusters }: Group, { title, path, message, facts, fix }: PlacedFinding): string {
  const subject = `${name}${clusters.length > 0 ? ` in ${listed(clusters, 10)}` : ''}`;
  const lines = [
    `${title}: ${subject}${path ? ` ${path}` : ''}`,
    message,
    ...facts.map(describeFact),
    fix && `fix: ${fix}`,
  ];
  return shortened(lines.flatMap((line) => (line ? printable(line) : [])).join('\n'), MESSAGE_LENGTH);
}
