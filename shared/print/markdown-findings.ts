import type { Gate } from '../release/report/gate.ts';
import { MOST_REPEATED } from '../release/report/verdict.ts';
import { counted, listed } from '../value/text/wording.ts';
import { groupedBy } from '../value/grouping.ts';
import { stringifyJson } from '../value/json-text.ts';
import { type Fact, factsBesideDiff, findingDiff, isCollision } from './findings.ts';
import { type Block, cutAtEnd, type Detail, type Part } from './fitting.ts';
import { describePlace, type FindingSection, type Group, type Place, type PlacedFinding } from './grouping.ts';
import { stopLines } from './markdown-acceptance.ts';
import { releaseOf } from './markdown-changes.ts';
import { countObjects, diffDetail, folded, heading } from './markdown-parts.ts';
import { code, link, prose } from './markdown-text.ts';

export interface PlaceLinks {
  readonly placeUrl?: (place: Place) => string | undefined;
}

const MOST_PLACES = 3;
/** With more objects than this, their names are worth more than their links and lines. */
const MOST_LINKED = 50;

/** Findings that many objects share are given once: a stale sync, a webhook, or the refusal of a whole release. */
export function findingsBlock(section: FindingSection, links: PlaceLinks & Gate): Block {
  const groups = links.command === 'check' ? section.groups : section.groups.map(withoutStops);
  const isLinked = groups.length <= MOST_LINKED;
  const alike = groupedBy(groups, ({ findings }) =>
    stringifyJson(findings.map((finding) => ({ ...finding, places: 0, line: 0, slot: 0, stops: 0 }))),
  );
  const parts = [...alike.values()].flatMap((same) =>
    same.length > MOST_REPEATED || (same.length > 1 && isReleaseRefusal(same))
      ? sharedBlock(same, isLinked ? links : undefined)
      : same.flatMap((group) => [
          `\n${heading(group, isLinked)}${ofRelease([group])}\n`,
          findingsDetail(withoutOwnName(group), links),
        ]),
  );
  return { open: `\n#### ${section.title}\n`, parts };
}

function withoutStops(group: Group): Group {
  return { ...group, findings: group.findings.map((finding) => ({ ...finding, stops: undefined })) };
}

/** An entry for a whole file is headed by its path already. */
function withoutOwnName({ name, findings }: Group): PlacedFinding[] {
  return findings.map((one) => ({ ...one, places: one.places.filter((place) => describePlace(place) !== name) }));
}

function isReleaseRefusal(groups: readonly Group[]): boolean {
  return groups[0]?.findings[0]?.failure === 'invalid' && new Set(groups.map(releaseOf)).size === 1;
}

/** A target is only a setting's name for some files, and the findings name those. */
function ofRelease(groups: readonly Group[]): string {
  const names = new Set(groups.map(releaseOf));
  const { release, kind, name } = groups[0]?.members[0] ?? {};
  const isTelling = release && release.kind !== 'Target' && (release.kind !== kind || release.name !== name);
  return isTelling && names.size === 1 ? `, of ${[...names].join()}` : '';
}

function sharedBlock(groups: readonly Group[], links: PlaceLinks | undefined): Part[] {
  const findings = (groups[0]?.findings ?? []).map((finding, index) => {
    return { ...finding, places: [], stops: groups.flatMap((group) => group.findings[index]?.stops ?? []) };
  });
  const files = unreadFiles(groups);
  const items = files
    ? files.map((file) => `- ${link(code(file), links?.placeUrl?.({ file }))}\n`)
    : groups.map(
        (group) => `- ${heading(group, !!links)}${links ? where(group.findings[0]?.places ?? [], links) : ''}\n`,
      );
  return [
    `\n**${countObjects(groups)}**${files ? `, in ${counted(files.length, 'file')}` : ofRelease(groups)}\n`,
    findingsDetail(findings, {}),
    folded(files ? 'The files' : 'Their names', [{ open: '\n', parts: items }]),
  ];
}

/** What no release reads is put right by its path, so the names of the objects in it are of no help. */
function unreadFiles(groups: readonly Group[]): string[] | undefined {
  const files = groups
    .flatMap(({ members }) => members)
    .map(({ outcome, cluster, release, deployer, file }) =>
      outcome === 'unknown' && !cluster && !release && !deployer ? file : undefined,
    );
  return files.every((file) => file !== undefined) ? [...new Set(files)] : undefined;
}

function findingsDetail(findings: readonly PlacedFinding[], links: PlaceLinks): Detail {
  let parts: string[] | undefined;
  return {
    kind: 'finding',
    write: (room) => cutAtEnd({ open: '\n', parts: (parts ??= findings.map((one) => findingItem(one, links))) }, room),
  };
}

function where(places: readonly Place[], { placeUrl }: PlaceLinks): string {
  const links = places.map((place) => link(code(describePlace(place)), placeUrl?.(place)));
  return links.length > 0 ? ` · ${listed(links, MOST_PLACES)}` : '';
}

function findingItem(finding: PlacedFinding, links: PlaceLinks): string {
  const { title: name, path, places, message, fix, stops = [] } = finding;
  const facts = factsBesideDiff(finding);
  const table = isCollision(finding) && !finding.sides ? factTable(facts) : undefined;
  const diff = diffDetail(() => findingDiff(finding))
    .write(Infinity)
    .text.trim()
    .replaceAll('\n', '\n  ');
  const lead = [
    `- **${name}**${path ? ` ${code(path)}` : ''}${where(places, links)}`,
    message && prose(message),
    !table && facts.map((fact) => `${fact.label} ${factValue(fact)}`).join(' · '),
  ];
  const advice = [fix && `**Fix:** ${prose(fix)}`, ...stopLines(stops)];
  const lines = (all: unknown[]): string => all.filter(Boolean).join('\n  <br>');
  const paragraphs = table || diff ? [lines(lead), table, diff, lines(advice)] : [lines([...lead, ...advice])];
  return `${paragraphs.filter(Boolean).join('\n\n  ')}\n`;
}

/** Undefined if a value holds a pipe: Markdown's dialects disagree on how to escape one after a backslash. */
function factTable(facts: readonly Fact[]): string | undefined {
  const values = facts.map(factValue);
  if (values.some((value) => value.includes('|'))) return undefined;
  const rows = [facts.map(({ label }) => label), facts.map(() => ':--'), values];
  return rows.map((cells) => `| ${cells.join(' | ')} |`).join('\n  ');
}

function factValue({ value, absence = 'not set', remark }: Fact): string {
  return `${value === undefined ? `*${absence}*` : code(value)}${remark ? ` (${prose(remark)})` : ''}`;
}
