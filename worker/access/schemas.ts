import * as v from 'valibot';
import { Registry } from '../../shared/apiserver/api/registry.ts';
import { kindCalled } from '../../shared/apiserver/meta/document-kinds.ts';
import { ABILITIES } from '../../shared/protocol/access.ts';
import { OBJECT_PATTERN } from './object-pattern.ts';

const MOST_PATTERNS = 100;

const text = (format: RegExp, message: string): v.GenericSchema<string> =>
  v.pipe(v.string(), v.maxLength(400), v.regex(format, message));

const some = <T>(item: v.GenericSchema<T>): v.GenericSchema<T[]> =>
  v.pipe(v.array(item), v.minLength(1, 'expected at least one'), v.maxLength(MOST_PATTERNS));

/** A pattern spelled `configmaps` or `cm` would match nothing, and as an exclusion leave every ConfigMap readable. */
function kindMeantBy(pattern: string): string | undefined {
  const word = pattern.replace(/[.:].*/, '').toLowerCase();
  const types = new Registry().all();
  if (types.some(({ kind }) => kind.toLowerCase() === word)) return undefined;
  const meant =
    types.find(({ plural, shortNames }) => plural === word || shortNames.includes(word))?.kind ?? kindCalled(word);
  return meant?.toLowerCase() === word ? undefined : meant;
}

const objectPattern = v.pipe(
  text(OBJECT_PATTERN, 'expected KIND, KIND:NAME or KIND:NAMESPACE/NAME, with * for any characters'),
  v.check(
    (pattern) => kindMeantBy(pattern) === undefined,
    ({ input }) => `a pattern names a kind, so write ${kindMeantBy(input)}`,
  ),
);

export const Name = text(/^[A-Za-z0-9][\w.@-]{0,99}$/, 'expected up to 100 letters, digits, ".", "_", "@" and "-"');

const grant = {
  abilities: some(v.picklist(ABILITIES)),
  clusters: v.optional(some(text(/^[\w.*-]+$/, 'expected a cluster name, with * for any characters')), ['*']),
  objects: v.optional(some(objectPattern), ['*']),
  exclude: v.optional(v.pipe(v.array(objectPattern), v.maxLength(MOST_PATTERNS)), []),
};

const expiresAt = v.optional(v.pipe(v.string(), v.isoTimestamp('expected a time such as 2030-01-31T00:00:00Z')));

export const TokenRequest = v.strictObject({ name: Name, ...grant, expiresAt });

export const TrustRuleRequest = v.strictObject({
  repositoryId: text(/^[1-9]\d*$/, "expected the repository's numeric id, as a string"),
  refs: v.optional(some(text(/^(\*|refs\/)\S*$/, 'expected a full ref such as refs/heads/main'))),
  events: v.optional(some(text(/^[a-z_*]+$/, 'expected an event name such as push'))),
  environments: v.optional(some(text(/\S/, 'expected an environment name'))),
  ...grant,
});

// The shapes of the answers, for /openapi.json.
export const TokenShape = v.strictObject({ ...TokenRequest.entries, createdAt: v.string() });
export const TrustRuleShape = v.strictObject({ name: Name, ...TrustRuleRequest.entries });
export const IdentityShape = v.strictObject({ name: v.string(), grants: v.array(v.strictObject(grant)), expiresAt });
