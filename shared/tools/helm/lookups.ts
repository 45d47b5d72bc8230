import { describeRef, type ObjectRef, refKey, refOf, sameKind, SECRET } from '../../apiserver/meta/object-ref.ts';
import type { LiveSource, Lookup } from '../../release/live/live-source.ts';
import type { Manifest } from '../../release/manifest/manifest.ts';
import { maskSecret } from '../../release/secret/mask.ts';
import { keptIn } from '../../value/grouping.ts';
import { type Json, type JsonObject, objectIn, withIn } from '../../value/json.ts';
import { textToBase64 } from '../../value/text/base64.ts';
import { type Round, standIn } from './stand-ins.ts';

/** How one render is answered. */
export interface Answering {
  readonly round: Round;
  /** What is said of an object that the live source cannot speak for: that it exists, or that it does not. */
  readonly guessesPresent: (ref: ObjectRef) => boolean;
}

interface Withheld {
  readonly secret: string;
  readonly key: string;
  readonly value: Json;
}

/** What a chart's `lookup` finds, over all the renders of one release. */
export class Lookups {
  /** What the live source could not answer, and why. */
  readonly unanswered = new Map<string, string>();
  /** Whether the chart has asked for any Secret. */
  askedForSecret = false;
  readonly #live: LiveSource;
  readonly #keys: () => readonly string[];
  readonly #read = new Map<string, Promise<Lookup | undefined>>();
  readonly #withheld = new Map<string, Withheld>();

  /** `keys`: those that the chart may ask of an object. A made-up one has them all. */
  constructor(live: LiveSource, keys: () => readonly string[]) {
    this.#live = live;
    this.#keys = keys;
  }

  get gaveStandIns(): boolean {
    return this.#withheld.size > 0 || this.unanswered.size > 0;
  }

  async get(ref: ObjectRef, answering: Answering): Promise<JsonObject | undefined> {
    const found = await this.#lookUp(ref);
    if (found?.state === 'present') return this.#shown(found.object, answering.round);
    if (!found || found.state === 'absent') return undefined;
    this.unanswered.set(describeRef(ref), found.reason);
    return answering.guessesPresent(ref) ? this.#madeUp(ref, answering.round) : undefined;
  }

  /** An empty namespace means all. */
  async list(scope: Omit<ObjectRef, 'name'>, answering: Answering): Promise<JsonObject[]> {
    // No object has this name, so the answer tells whether a list would be whole.
    const ref = { ...scope, name: '-' };
    const [objects, coverage] = await Promise.all([this.#live.list(scope, scope), this.#lookUp(ref)]);
    const items = objects
      .filter((object) => !scope.namespace || refOf(object).namespace === scope.namespace)
      .map((object) => this.#shown(object, answering.round));
    if (!coverage || !('reason' in coverage)) return items;
    this.unanswered.set(describeRef({ ...scope, name: '*' }), coverage.reason);
    return answering.guessesPresent(ref) ? [...items, this.#madeUp(ref, answering.round)] : items;
  }

  /** Puts the live value back where a Secret holds a stand-in and nothing else. No report shows what a Secret holds. */
  restore(manifest: Manifest, namespace: string): Manifest {
    const written = refOf(manifest.object);
    if (!sameKind(written, SECRET)) return manifest;
    const secret = refKey({ ...written, namespace: written.namespace || namespace });
    let { object } = manifest;
    for (const field of ['data', 'stringData']) {
      for (const [key, text] of Object.entries(objectIn(manifest.object, field) ?? {})) {
        const from = typeof text === 'string' && this.#withheld.get(field === 'data' ? text : textToBase64(text));
        // A digest holds only in the Secret that it was made for.
        if (!from || (this.#live.digestSecrets && (from.secret !== secret || from.key !== key))) continue;
        object = withIn(withIn(object, [field, key], undefined), ['data', key], from.value);
      }
    }
    return { ...manifest, object };
  }

  #lookUp(ref: ObjectRef): Promise<Lookup | undefined> {
    this.askedForSecret ||= sameKind(ref, SECRET);
    return keptIn(this.#read, refKey(ref), () => this.#live.read([ref]).then(([first]) => first));
  }

  #shown(object: JsonObject, round: Round): JsonObject {
    const ref = refOf(object);
    if (!sameKind(ref, SECRET)) return object;
    const data = Object.entries(objectIn(object, 'data') ?? {}).map(([key, value]): [string, Json] => {
      if (value === '') return [key, value];
      const text = textToBase64(standIn(`${refKey(ref)} ${key}`, round));
      this.#withheld.set(text, { secret: refKey(ref), key, value });
      return [key, text];
    });
    return { ...objectIn(maskSecret(object)), ...(data.length > 0 && { data: Object.fromEntries(data) }) };
  }

  #madeUp(ref: ObjectRef, round: Round): JsonObject {
    const { kind, namespace, name } = ref;
    const text = textToBase64(standIn(refKey(ref), round));
    const values = Object.fromEntries(this.#keys().map((key) => [key, text]));
    const metadata = { name, namespace, uid: text, labels: values, annotations: values };
    return { kind, metadata, data: values, spec: values, status: values };
  }
}
