import type { Findings } from './findings/findings.ts';
import { objectReport } from './findings/object-report.ts';
import type { Manifest } from '../release/manifest/manifest.ts';
import { describeRef } from '../apiserver/meta/object-ref.ts';
import type { ReleaseObject } from './rehearse/release-objects.ts';
import { isAsBefore } from './rehearse/unknown-values.ts';
import { describeRelease, type Release, type Releases } from '../release/release.ts';
import type { Located, ObjectReport, ReportParts, Unchecked, Warning } from '../release/report/report.ts';
import { listed } from '../value/text/wording.ts';
import { equal } from '../value/json.ts';

const MOST_KEYS = 5;

type Entries = Required<Pick<ReportParts, 'objects' | 'unchecked'>>;

interface Context {
  readonly cluster?: string;
  readonly now: string;
  readonly changedOnly?: boolean;
}

/** What the report says of one object. */
export function entriesOf(object: ReleaseObject, found: Findings, context: Context): Entries {
  const { release, leavesGit, manifest } = object;
  const findings = context.changedOnly && isLeftAlone(object) ? withoutDoubt(object, found) : found;
  const warnings = [...duplicates(object), ...repeatedKeys(object), ...(findings.warnings ?? [])];
  const subject = {
    ref: object.ref,
    apiVersion: object.apiVersion,
    secrets: found.secrets,
    versions: found.versions,
    // The lines of a manifest that is gone would point into another file's text.
    manifest: leavesGit ? { object: manifest.object, file: manifest.file } : manifest,
    release: { ...release.id, tool: release.id.tool === 'auto' ? (found.deployer ?? 'auto') : release.id.tool },
  };
  const settings = { cluster: context.cluster, now: context.now, ignore: release.options.ignore };
  const own = objectReport(subject, { ...findings, warnings }, settings);
  const dependents = (findings.dependents ?? []).map(({ ref, ...more }) =>
    objectReport({ ...subject, ref }, more, settings),
  );
  const isIdle = manifest.isUntouched && (own.outcome === 'unchanged' || own.outcome === 'skipped');
  return { objects: isIdle ? [] : [own, ...dependents], unchecked: [...(findings.unchecked ?? [])] };
}

/** One entry for each release that has no rendering, and all that the renderings left out. */
export function failureEntries({ head, base = [] }: Releases, context: Context): Entries {
  const unreadable = base.flatMap(({ id, failure }): Unchecked[] => {
    const lost = `Drift and deletions of ${describeRelease(id)}, whose base version cannot be read`;
    return failure ? [{ code: 'base-unreadable', message: `${lost}: ${failure.reason}` }] : [];
  });
  return {
    objects: head.flatMap((release) => failureEntry(release, context) ?? []),
    unchecked: [...head.flatMap(uncheckedIn), ...unreadable],
  };
}

function uncheckedIn({ id, failure, unchecked = [] }: Release): readonly Unchecked[] {
  if (failure?.outcome !== 'unknown') return unchecked;
  return [...unchecked, { code: 'release-unrendered', message: `${describeRelease(id)}: ${failure.reason}` }];
}

function failureEntry({ id, failure, options }: Release, context: Context): ObjectReport | undefined {
  if (!failure) return undefined;
  const { outcome, reason, file, line } = failure;
  const ref = { group: '', kind: id.kind, namespace: id.namespace, name: id.name };
  const subject = { ref, apiVersion: '', release: id, manifest: { object: {}, file, line } };
  return objectReport(subject, { outcome, reason }, { ...context, ignore: options.ignore });
}

function isLeftAlone({ manifest, base, moved, leavesGit }: ReleaseObject): boolean {
  if (manifest.isUntouched) return true;
  const isSettled = (manifest.unknownValues ?? []).every((value) => isAsBefore(value, base));
  return !leavesGit && !moved && isSettled && equal(manifest.object, base?.object);
}

/** What cannot be known of an object that the change leaves alone is not held against the change. */
function withoutDoubt({ ref }: ReleaseObject, found: Findings): Findings {
  if (found.outcome !== 'unknown') return found;
  const reason = `the change leaves it alone, and ${found.reason}`;
  return {
    ...found,
    outcome: 'skipped',
    reason,
    unchecked: [...(found.unchecked ?? []), { code: 'object-skipped', message: `${describeRef(ref)}: ${reason}.` }],
  };
}

function duplicates({ twins }: ReleaseObject): Located<Warning>[] {
  if (!twins) return [];
  const { example, count } = twins;
  const place = example.file === undefined ? '' : `, also in ${placeOf(example)}`;
  const message = `This object is defined ${count + 1} times${place}. Kustomize refuses that; elsewhere the last to be applied wins.`;
  return [{ code: 'duplicate', path: [], message, fix: 'Keep one definition.' }];
}

function placeOf({ file, line }: Manifest): string {
  return line === undefined ? `${file}` : `${file}:${line}`;
}

function repeatedKeys({ manifest: { repeatedKeys: keys = [] }, leavesGit }: ReleaseObject): Located<Warning>[] {
  const [first] = keys;
  if (!first || leavesGit) return [];
  const names = [...new Set(keys.map(({ key }) => key))];
  const isJoined = names.includes('kind') || names.includes('apiVersion');
  const lost = isJoined ? 'An object above this line is lost' : 'The earlier value is lost';
  return [
    {
      code: 'duplicate-key',
      path: [],
      line: first.line,
      message: `${lost}, because a map repeats ${listed(
        names.map((name) => `"${name}"`),
        MOST_KEYS,
      )}.`,
      fix: isJoined ? 'Put a line of --- between the objects.' : 'Keep one of each key.',
    },
  ];
}
