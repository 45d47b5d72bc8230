import { describeRef } from '../../apiserver/meta/object-ref.ts';
import { ManifestError } from '../../release/manifest/read-manifests.ts';
import { clone, isObject, type JsonObject, scalarsIn, stringIn } from '../../value/json.ts';
import { layered } from '../../value/layered.ts';
import { sha256 } from '../../value/text/sha256.ts';
import { parseYamlValue, YamlSyntaxError } from '../../value/yaml/read.ts';
import type { Doubt } from './held-values.ts';
import type { Reference } from './references.ts';
import { AssignmentError, setAtPath } from './target-path.ts';

/** What a HelmRelease gives its chart. */
export interface ReleaseValues {
  /** A single value that cannot be known is written as a variable. */
  readonly values: JsonObject;
  /** Those variables, by name. */
  readonly doubts: Record<string, Doubt>;
  /** Whole files of values that cannot be known, and are missing from `values`. */
  readonly unread: { readonly reference: Reference; readonly reason: string }[];
  /** Those of the values that come from Secrets. */
  readonly secrets: string[];
}

/** Merges `valuesFrom` in order, and `values` over them. Throws ManifestError for what Flux refuses. */
export function releaseValues(written: JsonObject, references: readonly Reference[]): ReleaseValues {
  const inline = clone(written);
  const { doubts, unread, secrets }: Omit<ReleaseValues, 'values'> = { doubts: {}, unread: [], secrets: [] };
  let values: JsonObject = {};
  for (const reference of references) {
    const { entry, ref, held } = reference;
    const [key, path] = [stringIn(entry, 'valuesKey') || 'values.yaml', stringIn(entry, 'targetPath')];
    const refusal = (problem: string): ManifestError =>
      new ManifestError(`valuesFrom names the key ${key} of ${describeRef(ref)}, ${problem}`);
    const isHeld = held.state === 'present' && Object.hasOwn(held.values, key);
    const value = isHeld ? held.values[key] : held.state === 'unread' ? held : undefined;
    try {
      if (!value) {
        if (entry.optional !== true) throw refusal('which does not exist');
      } else if (path) {
        // A stand-in changes with its origin, so that all that a chart makes of it changes too.
        const name = `value_${sha256(`${key} ${'reason' in value ? value.from : ''}`).slice(0, 8)}`;
        if ('reason' in value) doubts[name] = { reason: value.reason, from: value.from };
        else if (value.isSecret) secrets.push(value.text.replace(/^['"]|['"]$/g, ''));
        // The inline values share their maps and lists with the result, so a path into one of those changes both.
        values = layered(values, inline);
        if ('reason' in value) setAtPath(values, path, `\${${name}}`, true);
        else setAtPath(values, path, value.text, entry.literal === true);
      } else if ('reason' in value) unread.push({ reference, reason: value.reason });
      else {
        const read = parseYamlValue(value.text) ?? {};
        if (!isObject(read)) throw refusal('which holds no map');
        if (value.isSecret) secrets.push(...scalarsIn(read));
        values = layered(values, read);
      }
    } catch (error) {
      if (error instanceof YamlSyntaxError) throw refusal(`whose YAML is broken in line ${error.line}`);
      throw error instanceof AssignmentError ? refusal(`which cannot be set at ${path}: ${error.message}`) : error;
    }
  }
  return { values: layered(values, inline), doubts, unread, secrets };
}
