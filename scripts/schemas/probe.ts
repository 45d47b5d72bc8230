import { innermost } from '../../shared/apiserver/schema/type-data.ts';
import { getIn, isObject, type Json, type JsonObject } from '../../shared/value/json.ts';
import type { DecodingOracle, Question } from './decoding-oracle.ts';
import type { Structs } from './structs.ts';

/** A kind, and where to send it. */
export interface Root extends Omit<Question, 'body'> {
  readonly struct: string;
}

/** One place where a struct occurs. A struct's defaults can differ from place to place. */
interface Place {
  readonly root: Root;
  readonly struct: string;
  readonly via: readonly { readonly struct: string; readonly field: string; readonly type: string }[];
}

/** What the server made of one field, in every place where its struct occurs. Undefined stands for a field left out. */
export interface Observations {
  /** When the field was not sent: in an empty object, and again among fields that were all set. */
  readonly unset: (Json | undefined)[];
  readonly zero: (Json | undefined)[];
  readonly sample: (Json | undefined)[];
}

const KEY = 'x';
export const SAMPLE_QUANTITY = '100u';

const SAMPLES: Readonly<Record<string, Json>> = {
  string: 'x',
  boolean: true,
  int32: 7,
  int64: 7,
  double: 7,
  intOrString: 7,
  bytes: 'eA==',
  time: '2001-01-01T00:00:00Z',
  microTime: '2001-01-01T00:00:00.000000Z',
  quantity: SAMPLE_QUANTITY,
};

export const ZEROS: Readonly<Record<string, Json>> = {
  string: '',
  boolean: false,
  int32: 0,
  int64: 0,
  double: 0,
  intOrString: 0,
  quantity: '0',
};

function wrap(type: string, value: Json): Json {
  if (type.startsWith('[]')) return [wrap(type.slice(2), value)];
  return type.startsWith('{}') ? { [KEY]: wrap(type.slice(2), value) } : value;
}

export function sampleOf(type: string): Json {
  return wrap(type, SAMPLES[innermost(type)] ?? {});
}

export function unwrap(type: string, value: Json | undefined): Json | undefined {
  if (type.startsWith('[]')) return unwrap(type.slice(2), Array.isArray(value) ? value[0] : undefined);
  return type.startsWith('{}') ? unwrap(type.slice(2), getIn(value, KEY)) : value;
}

function* placesUnder(place: Place, structs: Structs): Generator<Place> {
  yield place;
  for (const [field, { type }] of structs.get(place.struct)?.fields ?? []) {
    const struct = innermost(type);
    const via = [...place.via, { struct: place.struct, field, type }];
    if (!structs.has(struct) || via.some((step) => step.struct === struct)) continue;
    yield* placesUnder({ root: place.root, struct, via }, structs);
  }
}

/** The struct with each field that `valueOf` has a value for. A kind's own name and version come from the address. */
function populate(struct: string, structs: Structs, valueOf: (type: string) => Json | undefined): JsonObject {
  const declared = structs.get(struct);
  const object: JsonObject = {};
  for (const [name, { type }] of declared?.fields ?? []) {
    const value = valueOf(type);
    const namesKind = declared?.kind !== undefined && (name === 'apiVersion' || name === 'kind');
    if (value !== undefined && !namesKind) object[name] = value;
  }
  return object;
}

interface Probe {
  readonly place: Place;
  readonly value: JsonObject;
  /** Whether the structs around it have all their fields set, or none. */
  readonly crowded: boolean;
  readonly tells: keyof Observations;
  readonly about: readonly string[];
}

export class Prober {
  readonly #structs: Structs;
  readonly #oracle: DecodingOracle;
  readonly #seen = new Map<string, Observations>();

  constructor(structs: Structs, oracle: DecodingOracle) {
    this.#structs = structs;
    this.#oracle = oracle;
  }

  observationsOf(struct: string, field: string): Observations {
    const key = `${struct} ${field}`;
    const found = this.#seen.get(key) ?? { unset: [], zero: [], sample: [] };
    this.#seen.set(key, found);
    return found;
  }

  /** Probes every struct under a kind, and gives their names. */
  async explore(root: Root): Promise<string[]> {
    const places = [...placesUnder({ root, struct: root.struct, via: [] }, this.#structs)];
    await this.#run(places.flatMap((place) => this.#firstProbes(place)));
    await this.#run(places.flatMap((place) => this.#defaultProbes(place)));
    return places.map(({ struct }) => struct);
  }

  #samples(struct: string): JsonObject {
    return populate(struct, this.#structs, sampleOf);
  }

  #firstProbes(place: Place): Probe[] {
    const samples = this.#samples(place.struct);
    const zeros = populate(place.struct, this.#structs, (type) => ZEROS[type]);
    return [
      { place, value: {}, crowded: false, tells: 'unset', about: Object.keys(samples) },
      { place, value: {}, crowded: true, tells: 'unset', about: Object.keys(samples) },
      { place, value: zeros, crowded: true, tells: 'zero', about: Object.keys(zeros) },
      { place, value: samples, crowded: true, tells: 'sample', about: Object.keys(samples) },
    ];
  }

  /** A field that seems to have a default is left out once more, to see whether the default depends on the others. */
  #defaultProbes(place: Place): Probe[] {
    const samples = this.#samples(place.struct);
    return Object.keys(samples)
      .filter((field) => this.observationsOf(place.struct, field).unset.every((value) => value !== undefined))
      .map((field) => {
        const { [field]: _, ...value } = samples;
        return { place, value, crowded: true, tells: 'unset', about: [field] };
      });
  }

  #question({ place, value, crowded }: Probe): Question {
    const body = place.via.reduceRight<JsonObject>(
      (inner, { struct, field, type }) => ({ ...(crowded && this.#samples(struct)), [field]: wrap(type, inner) }),
      value,
    );
    return { ...place.root, body };
  }

  async #run(probes: readonly Probe[]): Promise<void> {
    const answers = await this.#oracle.decode(probes.map((probe) => this.#question(probe)));
    for (const [index, { place, tells, about }] of probes.entries()) {
      const decoded = place.via.reduce<Json | undefined>(
        (outer, { field, type }) => unwrap(type, getIn(outer, field)),
        answers[index],
      );
      if (!isObject(decoded)) continue;
      for (const field of about) this.observationsOf(place.struct, field)[tells].push(decoded[field]);
    }
  }
}
