import { LAST_APPLIED } from '../../apiserver/meta/object-ref.ts';
import { base64ToText, textToBase64 } from '../../value/text/base64.ts';
import { type Json, type JsonObject, objectIn } from '../../value/json.ts';

// Where tools copy a Secret's values into its annotations.

const KNOWN_COPIES: ReadonlySet<string> = new Set([
  // The whole manifest.
  LAST_APPLIED,
  'banzaicloud.com/last-applied',
  'kapp.k14s.io/original',
  'objectset.rio.cattle.io/applied',
  // What an apply changed.
  'kapp.k14s.io/original-diff',
  'kapp.k14s.io/original-diff-full',
  // The command line, with its --from-literal.
  'kubernetes.io/change-cause',
  // A service account's token.
  'openshift.io/token-secret.value',
]);
/** Operators follow kubectl's example under their own domains. */
const LIKE_LAST_APPLIED = /(?:^|[/.])last-(?:applied|handled)(?:-config(?:uration)?|-spec|-state)?$/;
const HOLDS_VALUES = /^\s*\{[^]*"(?:data|stringData)"\s*:\s*\{/;

/** Forecasts read these, and a name in them may well be a value too. */
const DEPLOYERS_OWN = /^(?:[^/]*\.)?(?:helm\.sh|argoproj\.io|fluxcd\.io|kubernetes\.io|fieldgate[^/]*)\//;
/** A shorter value is as likely a user's or a database's name. */
const SHORTEST_TELLING = 16;
const MOST_VALUES_SOUGHT = 100;

/** Whether an annotation is a copy by its name alone, or by its shape. */
export function isKnownCopy(annotation: string, value?: Json): boolean {
  if (KNOWN_COPIES.has(annotation) || LIKE_LAST_APPLIED.test(annotation)) return true;
  return typeof value === 'string' && HOLDS_VALUES.test(value);
}

/** The annotations that quote one of the Secret's own values, in the clear or as base64. */
export function quotingAnnotations(secret: JsonObject): Set<string> {
  const annotations = Object.entries(objectIn(secret, 'metadata', 'annotations') ?? {});
  const suspects = annotations.filter(([name]) => !DEPLOYERS_OWN.test(name));
  const spellings = suspects.length === 0 ? [] : valuesOf(secret).flatMap((text) => [text.trim(), textToBase64(text)]);
  const quotes = (text: Json): boolean => typeof text === 'string' && spellings.some((each) => text.includes(each));
  return new Set(suspects.flatMap(([name, text]) => (quotes(text) ? name : [])));
}

/** The annotations that, in any version of a Secret, quote a value of any version. */
export function quotingAcross(versions: readonly (JsonObject | undefined)[]): Set<string> {
  const known = versions.filter((version) => version !== undefined);
  return new Set(
    known.flatMap(({ metadata = {} }) => known.flatMap((other) => [...quotingAnnotations({ ...other, metadata })])),
  );
}

function valuesOf(secret: JsonObject): string[] {
  const textsIn = (field: string): string[] =>
    Object.values(objectIn(secret, field) ?? {}).filter((value) => typeof value === 'string');
  const decoded = textsIn('data').map((text) => base64ToText(text) ?? '');
  return [...decoded, ...textsIn('stringData')]
    .filter((text) => text.trim().length >= SHORTEST_TELLING)
    .slice(0, MOST_VALUES_SOUGHT);
}
