import { formatPath, type Path } from '../../../apiserver/fields/path.ts';
import type { Schema } from '../../../apiserver/schema/schema.ts';
import { differences } from '../../../release/changes.ts';
import { SecretTexts } from '../../../release/secret/made-from.ts';
import { isObject, type Json, type JsonObject, scalarsIn, withIn } from '../../../value/json.ts';

/** What mutating webhooks did to one object. A value that they wrote may be a password, so only the paths are shown. */
export class Rewrites {
  /** By webhook, and then by their spelling. */
  readonly #paths = new Map<string, Map<string, Path>>();
  readonly #injected = new Set<string>();

  note(webhook: string, before: JsonObject, after: JsonObject, schema: Schema): void {
    const paths = this.#paths.get(webhook) ?? new Map<string, Path>();
    this.#paths.set(webhook, paths);
    const known = new Set(scalarsIn(before));
    for (const { path, to } of differences(before, after, schema)) {
      paths.set(formatPath(path), path);
      for (const text of valuesAt(path, to)) if (!known.has(text)) this.#injected.add(text);
    }
  }

  get byWebhook(): [name: string, paths: Path[]][] {
    return [...this.#paths].map(([name, paths]) => [name, [...paths.values()]]);
  }

  get paths(): Path[] {
    return this.byWebhook.flatMap(([, paths]) => paths);
  }

  get injected(): string[] {
    return [...this.#injected];
  }

  hiddenIn(message: string): string {
    return new SecretTexts({ suspect: this.injected }).inProse(message);
  }
}

/** The texts and numbers that stand at a path. The name of an item in a list is a part of its own path, and no value. */
export function valuesAt(path: Path, value: Json | undefined): string[] {
  const isNamed = path.at(-1)?.startsWith('k:') && isObject(value);
  return scalarsIn(isNamed ? withIn(value, ['name'], undefined) : value);
}
