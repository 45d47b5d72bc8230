import { describeRef } from '../../apiserver/meta/object-ref.ts';
import type { Manifest } from '../../release/manifest/manifest.ts';
import { ManifestError } from '../../release/manifest/read-manifests.ts';
import type { Unchecked } from '../../release/report/report.ts';
import { getIn, type JsonObject, objectIn, scalarsIn } from '../../value/json.ts';
import { ExpressionError } from './envsubst.ts';
import { type Doubt, joinedDoubt, type Value } from './held-values.ts';
import type { Doubts } from './inherited.ts';
import type { Reference } from './references.ts';
import { substituteVariables, type Variables } from './substitute.ts';

export interface PostBuildInputs {
  /** The entries of `substituteFrom`. */
  readonly references: readonly Reference[];
  /** Whether a variable without a value is an error, as from Flux 2.9 on, and not an empty text. */
  readonly isStrict: boolean;
  /** Expressions that the parent left in the spec, and would have settled. */
  readonly inherited: Doubts;
  /** Values of Secrets that a parent put into the spec, or into a ConfigMap. */
  readonly secrets: readonly string[];
}

const VARIABLE_NAME = /^[_A-Za-z]\w*$/;

/** Does what a Kustomization's `postBuild` says. Throws ManifestError for what Flux refuses. */
export function postBuild(
  manifests: readonly Manifest[],
  settings: JsonObject,
  inputs: PostBuildInputs,
): { manifests: readonly Manifest[]; unchecked: Unchecked[] } {
  if (manifests.length === 0) return { manifests, unchecked: [] };
  const { values, unread, mayOverride } = variablesOf(settings, inputs);
  if (values.size + unread.length === 0 && settings.substituteStrategy !== 'Always')
    return { manifests, unchecked: [] };
  const [invalid, held] = [...values].find(([name]) => !VARIABLE_NAME.test(name)) ?? [];
  if (held) {
    // A slip may have made a key of a Secret's value.
    const name = 'text' in held && held.isSecret ? 'a key of a Secret' : `"${invalid}"`;
    throw new ManifestError(`substitution fails: ${name} is no valid name for a variable`);
  }

  const unchecked: Unchecked[] = [];
  const lack = inputs.references.some(({ held }) => held.state === 'absent') ? 'awaited' : 'unset';
  const variables: Variables = (name, hasDefault) => {
    const value = values.get(name);
    const rival = mayOverride.get(name);
    if (rival)
      unchecked.push({
        code: 'values-unread',
        message: `${rival} was not read, and is taken to override no variable.`,
      });
    if (value && 'text' in value) return value.text === '' ? value : { ...value, state: 'set' };
    const inherited = Object.hasOwn(inputs.inherited, name) ? inputs.inherited[name] : undefined;
    const doubt = value ?? inherited ?? (unread.length > 0 ? joinedDoubt(unread) : undefined);
    if (doubt) return { ...doubt, reason: `the variable ${name} is not known: ${doubt.reason}` };
    if (inputs.isStrict && !hasDefault) throw new ExpressionError(`the variable ${name} is not set`);
    return { text: '', state: lack };
  };
  return { manifests: manifests.map((manifest) => substituteVariables(manifest, variables)), unchecked };
}

/** A later source wins. `mayOverride` names the unread Secret that comes after a variable's source. */
function variablesOf(
  settings: JsonObject,
  { references, secrets }: PostBuildInputs,
): { values: Map<string, Value>; unread: Doubt[]; mayOverride: Map<string, string> } {
  const [values, mayOverride, unread] = [new Map<string, Value>(), new Map<string, string>(), [] as Doubt[]];
  const set = (name: string, value: Value): void => {
    if ('text' in value) {
      const isSecret = value.isSecret === true || secrets.some((secret) => value.text.includes(secret));
      values.set(name, { text: value.text.replaceAll('\n', ''), isSecret });
    } else values.set(name, value);
    mayOverride.delete(name);
  };
  for (const { ref, entry, held } of references) {
    if (held.state === 'present') for (const [name, value] of Object.entries(held.values)) set(name, value);
    else if (held.state === 'unread') {
      unread.push(held);
      // Mirrors leave Secrets out by default, which must not put every other variable in doubt.
      for (const [name, value] of values) {
        if (ref.kind === 'Secret') mayOverride.set(name, describeRef(ref));
        else values.set(name, joinedDoubt([held, 'text' in value ? { reason: '', from: value.text } : value]));
      }
    } else if (entry.optional !== true) {
      throw new ManifestError(`postBuild.substituteFrom names ${describeRef(ref)}, which does not exist`);
    }
  }
  for (const name of Object.keys(objectIn(settings, 'substitute') ?? {})) {
    set(name, { text: scalarsIn(getIn(settings, 'substitute', name)).join() });
  }
  return { values, unread, mayOverride };
}
