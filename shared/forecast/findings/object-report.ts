import { fieldName, formatPath, type Path } from '../../apiserver/fields/path.ts';
import { isDocument } from '../../apiserver/meta/document-kinds.ts';
import { type ObjectRef, sameKind, SECRET } from '../../apiserver/meta/object-ref.ts';
import { compareTimes, ownersOf } from '../../apiserver/ownership/owner.ts';
import type { Manifest } from '../../release/manifest/manifest.ts';
import type { IgnoreRule } from '../../release/options.ts';
import { hidesLiveValue } from '../../release/report/ids.ts';
import type { ObjectReport, ReleaseId, Warning } from '../../release/report/report.ts';
import { quotingAcross } from '../../release/secret/copies.ts';
import { maskEnv } from '../../release/secret/env.ts';
import { type Secrecy, SecretTexts } from '../../release/secret/made-from.ts';
import { maskSecret } from '../../release/secret/mask.ts';
import { slipsIn } from '../../release/secret/slips.ts';
import { getIn, type Json, type JsonObject } from '../../value/json.ts';
import { type Findings, outcomeOf } from './findings.ts';
import { applyIgnoreRules } from './ignore.ts';
import { outlineOf } from './outline.ts';

export interface Subject {
  readonly ref: ObjectRef;
  readonly apiVersion: string;
  readonly manifest?: Manifest;
  readonly release?: ReleaseId;
  /** Values of Secrets that went into it, if more than its manifest knows of. */
  readonly secrets?: Secrecy;
  /** A Secret's live and base versions, whose annotations may quote its values. */
  readonly versions?: readonly (JsonObject | undefined)[];
}

export interface ReportContext {
  readonly cluster?: string;
  readonly now: string;
  readonly ignore?: readonly IgnoreRule[];
}

const VALUE_KEYS: ReadonlySet<string> = new Set(['base', 'live', 'desired', 'expected', 'from', 'to']);

/** The one way into a report: it applies the ignore rules, spells paths, finds lines and hides secret values. */
export function objectReport(subject: Subject, found: Findings, context: ReportContext): ObjectReport {
  const { ref, apiVersion, manifest, release, secrets, versions = [] } = subject;
  const findings = applyIgnoreRules(found, ref, context.ignore ?? [], context.now);
  const isSecret = sameKind(ref, SECRET);
  const quoting = isSecret ? quotingAcross([manifest?.object, ...versions]) : undefined;
  const maskValues = (value: Json, path: Path): Json => maskSecret(value, path, quoting);
  const mask = isSecret ? maskValues : isDocument(ref) ? maskEnv : undefined;
  const texts = secretTextsOf(subject);

  function spelled<T extends { path: Path }>(finding: T): Omit<T, 'path'> & { path: string } {
    const shown: Record<string, unknown> = { path: formatPath(texts?.inPath(finding.path) ?? finding.path) };
    for (const key in finding) {
      const value = finding[key];
      if (key === 'path' || value === undefined) continue;
      shown[key] = mask && VALUE_KEYS.has(key) ? mask(value as Json, finding.path) : value;
    }
    return (texts?.inFinding(shown, VALUE_KEYS) ?? shown) as Omit<T, 'path'> & { path: string };
  }
  const withLine = <T extends { path: Path }>(finding: T): T & { line?: number } =>
    finding.path.length > 0 && manifest ? { ...finding, line: lineOf(manifest, finding.path, isSecret) } : finding;
  const withTime = <T extends Pick<Warning, 'path' | 'manager' | 'live'>>(finding: T): T & { time?: string } => {
    const owners = finding.manager && hidesLiveValue(finding) ? ownersOf(versions[0]) : [];
    const time = owners
      .filter(({ manager }) => manager === finding.manager)
      .sort(compareTimes)
      .at(-1)?.time;
    return time ? { ...finding, time } : finding;
  };
  const { conflicts = [], overwrites = [], changes = [], drift = [], warnings = [], ignored = [] } = findings;
  // Context comes from the manifest alone, and from none that may hold a secret or stand in for one.
  const holdsSecrets = mask || secrets?.known?.length || manifest?.secrets?.length;
  const surroundings =
    holdsSecrets || manifest?.partial || manifest?.unknownValues?.length ? undefined : manifest?.object;
  const paths = changes.map(({ path }) => path);
  const shownChanges = changes.map(spelled);
  const hidesPath = texts && paths.some((path, index) => formatPath(path) !== shownChanges[index]?.path);

  return defined({
    cluster: context.cluster,
    apiVersion,
    kind: ref.kind,
    namespace: ref.namespace || undefined,
    name: ref.name,
    file: manifest?.file,
    line: manifest?.line,
    release,
    outcome: outcomeOf(findings),
    reason: findings.reason && (texts?.inProse(findings.reason) ?? findings.reason),
    deployer: findings.deployer,
    fieldManager: findings.fieldManager,
    conflicts: conflicts.map(withLine).map(spelled),
    overwrites: overwrites.map(withLine).map(spelled),
    changes: shownChanges,
    outline: paths.length > 0 && !hidesPath ? outlineOf(paths, surroundings) : undefined,
    restarts: findings.restarts ? (true as const) : undefined,
    drift: drift.map(withLine).map(spelled).map(withTime),
    warnings: warnings.map(withLine).map(spelled).map(withTime).map(withoutEmptyPath),
    ignored: ignored.length > 0 ? ignored.map(spelled).map(withoutEmptyPath) : undefined,
  });
}

/** What no text about the object may show. Undefined if there is nothing. */
export function secretTextsOf({ ref, manifest, secrets, versions = [] }: Subject): SecretTexts | undefined {
  const { known = manifest?.secrets ?? [], suspect = [] } = secrets ?? {};
  const [live, base] = versions;
  const written = sameKind(ref, SECRET) ? [manifest?.object, base] : [];
  const all = [...suspect, ...written.flatMap((secret) => (secret ? slipsIn(secret, live) : []))];
  return known.length + all.length > 0 ? new SecretTexts({ known, suspect: all }) : undefined;
}

function lineOf({ object, lineOf }: Manifest, path: Path, isSecret: boolean): number | undefined {
  const [field, key = ''] = path;
  const isText = isSecret && field === 'f:data' && getIn(object, 'stringData', fieldName(key) ?? '') !== undefined;
  return lineOf?.(isText ? ['f:stringData', key] : path);
}

function withoutEmptyPath<T extends { path: string }>(finding: T): Omit<T, 'path'> & { path?: string } {
  const { path, ...rest } = finding;
  return path ? finding : rest;
}

function defined<T extends object>(record: T): T {
  const kept: Partial<T> = {};
  for (const key in record) if (record[key] !== undefined) kept[key] = record[key];
  return kept as T;
}
