import type { Completion } from '../../schema/type-catalog.ts';
import { decodeBase64, textToBase64 } from '../../../value/text/base64.ts';
import { byteLength } from '../../../value/text/byte-length.ts';
import { isObject, type JsonObject, objectIn, setOwn } from '../../../value/json.ts';
import type { Behaviour } from '../behaviour.ts';
import { Cursor } from '../../validation/cursor.ts';
import { dataKey } from '../../validation/formats.ts';
import { checkImmutable } from '../../validation/immutable.ts';

const LARGEST = 1024 * 1024;

const REGISTRY_KEYS = new Map([
  ['kubernetes.io/dockercfg', '.dockercfg'],
  ['kubernetes.io/dockerconfigjson', '.dockerconfigjson'],
]);

const decodedLength = (base64: string): number => Math.floor((base64.replace(/[=\r\n]/g, '').length * 3) / 4);
const sum = (map: Cursor, size: (text: string) => number): number =>
  map.entries.reduce((total, { text }) => total + size(text), 0);

function checkKeys(map: Cursor): void {
  for (const entry of map.entries) entry.holding(entry.key).is(dataKey);
}

/** The field, if it was sent as an empty map. The server tells that from a missing one, and stores none. */
function ifSentEmpty(object: Cursor, undecoded: JsonObject, field: string): string | undefined {
  return !object.has(field) && isObject(undecoded[field]) ? field : undefined;
}

function checkSealed(object: Cursor, old: Cursor, sentEmpty: string | undefined, ...fields: string[]): void {
  if (!old.get('immutable').isTrue) return;
  for (const field of ['immutable', ...fields]) {
    if (field === sentEmpty || !object.get(field).equals(old.get(field)))
      object.get(field).forbidden('field is immutable when `immutable` is set');
  }
}

export const configMap: Behaviour = {
  check(map) {
    const [data, binary] = [map.get('data'), map.get('binaryData')];
    checkKeys(data);
    checkKeys(binary);
    for (const key of binary.keys)
      if (data.has(key)) data.entry(key).holding(key).invalid('duplicate of key present in binaryData');
    if (sum(data, byteLength) + sum(binary, decodedLength) > LARGEST) map.filedAt('[]').tooLong(LARGEST);
  },
  // The server defaults a missing `data` to an empty map, so there the two are alike.
  checkUpdate: (map, old, undecoded) =>
    checkSealed(map, old, ifSentEmpty(map, undecoded, 'binaryData'), 'data', 'binaryData'),
};

export const completeSecret: Completion = (draft) => {
  const { stringData } = draft;
  if (!isObject(stringData)) return;
  const data = objectIn(draft, 'data') ?? {};
  for (const { key, text } of Cursor.on(stringData).entries) setOwn(data, key, textToBase64(text));
  draft.data = data;
  delete draft.stringData;
};

function isJsonMap(base64: string): boolean {
  try {
    const value: unknown = JSON.parse(
      new TextDecoder('utf-8', { fatal: false, ignoreBOM: true }).decode(decodeBase64(base64)),
    );
    return value === null || isObject(value);
  } catch {
    return false;
  }
}

function checkContent(secret: Cursor): void {
  const data = secret.get('data');
  if (sum(data, decodedLength) > LARGEST) data.tooLong(LARGEST);
  const key = REGISTRY_KEYS.get(secret.get('type').text);
  if (key && data.has(key) && !isJsonMap(data.entry(key).text))
    data.entry(key).holding('<secret contents redacted>').invalid('must be a JSON object');
}

function checkKeysOfType(secret: Cursor): void {
  const [type, data] = [secret.get('type').text, secret.get('data')];
  const registryKey = REGISTRY_KEYS.get(type);
  if (registryKey) data.entry(registryKey).present();
  if (type === 'kubernetes.io/tls') for (const key of ['tls.crt', 'tls.key']) data.entry(key).present();
  if (type === 'kubernetes.io/ssh-auth') data.entry('ssh-privatekey').required();
  if (type === 'kubernetes.io/basic-auth' && !data.has('username') && !data.has('password')) {
    for (const key of ['username', 'password']) data.entry(key).missing();
  }
  if (type === 'kubernetes.io/service-account-token')
    secret.get('metadata', 'annotations').entry('kubernetes.io/service-account.name').required();
}

export const secret: Behaviour = {
  check(object) {
    checkKeys(object.get('data'));
    checkKeysOfType(object);
    checkContent(object);
  },
  checkUpdate(object, old, undecoded) {
    checkImmutable(object, old, 'type');
    checkSealed(object, old, ifSentEmpty(object, undecoded, 'data'), 'data');
  },
};
