// A slip can turn a Secret's value into a key, as `password: hunter2` does in an env file, and a report shows keys.
import { stringifyJson } from '../../value/json-text.ts';
import { type JsonObject, objectIn } from '../../value/json.ts';

const KEY = /^[-._a-zA-Z0-9]+$/;
/** What is left for the value when the whole line is taken for the key. A line of base64 may end in `=` or `==`. */
const NO_VALUE = /^(?:=?|PQ==|null)$/;

/** The keys in a Secret's manifest that may be values: those of no valid form, and new ones without a value. */
export function slipsIn(secret: JsonObject, live: JsonObject | undefined): string[] {
  const held = objectIn(live, 'data') ?? {};
  const entries = ['data', 'stringData'].flatMap((field) => Object.entries(objectIn(secret, field) ?? {}));
  const bare = entries.filter(
    ([key, value]) =>
      NO_VALUE.test(typeof value === 'string' ? value : stringifyJson(value)) && !Object.hasOwn(held, key),
  );
  const keys = [
    ...entries.map(([key]) => key),
    ...Object.keys(secret),
    ...Object.keys(objectIn(secret, 'metadata') ?? {}),
  ];
  return [...bare.map(([key]) => key), ...keys.filter((key) => !KEY.test(key))];
}
