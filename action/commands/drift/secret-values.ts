import { refKey } from '../../../shared/apiserver/meta/object-ref.ts';
import { refOfEntry } from '../../../shared/drift/entry-ref.ts';
import type { LiveSource } from '../../../shared/release/live/live-source.ts';
import type { Drift, ObjectReport, Report } from '../../../shared/release/report/report.ts';
import { MASK } from '../../../shared/release/secret/mask.ts';
import { deployersOf, secretTakers } from '../../../shared/tools/flux/secret-sources.ts';

const LIST_KEY = /(?<==)(?:"(?:\\.|[^"\\])*"|\d+)(?=[,\]])/g;
const MAP_KEY = /(?<=\.(?:data|binaryData|labels|annotations)\.).*/s;

/** Against a baseline no render explains a value. So none is shown of an object whose release takes any from a Secret. */
export async function withoutSecretValues(report: Report, source: LiveSource): Promise<Report> {
  const drifted = report.objects.filter(({ drift }) => drift.length > 0);
  const lookups = await source.read(drifted.map(refOfEntry));
  const deployers = lookups.map((found) => deployersOf(found.state === 'present' ? found.object : undefined));
  const takers = await secretTakers(deployers.flat(), source);
  const hiding = new Set(drifted.filter((_, index) => deployers[index]?.some((ref) => takers.get(refKey(ref)))));
  const shown = (object: ObjectReport): ObjectReport =>
    hiding.has(object) ? { ...object, drift: object.drift.map(hidden) } : object;
  return { ...report, objects: report.objects.map(shown) };
}

/** What a person added is that person's own, but the items on the way to it are the deployer's. */
function hidden(finding: Drift): Drift {
  const { type, expected, live } = finding;
  const path = finding.path.replace(LIST_KEY, `"${MASK}"`);
  if (type === 'added') return { ...finding, path };
  return {
    ...finding,
    path: path.replace(MAP_KEY, MASK),
    ...(expected !== undefined && { expected: MASK }),
    ...(live !== undefined && { live: MASK }),
  };
}
