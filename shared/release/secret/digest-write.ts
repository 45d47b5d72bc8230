import { keysOfPointer } from '../../apiserver/fields/path.ts';
import { badRequest } from '../../apiserver/meta/status.ts';
import type { WriteRequest } from '../../apiserver/meta/write-request.ts';
import { isObject, type Json, stringIn } from '../../value/json.ts';
import { digestSecret, type Mac, placeOf } from './digest.ts';

/** A write to a Secret, with a digest in place of each value that it carries. */
export async function digestWrite(request: WriteRequest, mac: Mac): Promise<WriteRequest> {
  if (request.verb === 'delete') return request;
  if (request.verb !== 'patch') return { ...request, body: await digestSecret(request.body, mac) };
  const { patchType, body } = request;
  if (patchType !== 'json') return { ...request, body: await digestSecret(body, mac) };
  if (!Array.isArray(body)) throw badRequest('a JSON Patch must be a list of operations');
  return { ...request, body: await Promise.all(body.map((operation) => digestOperation(operation, mac))) };
}

async function digestOperation(operation: Json, mac: Mac): Promise<Json> {
  const [op, path, from] = ['op', 'path', 'from'].map((key) => stringIn(operation, key));
  if (!isObject(operation) || op === undefined || path === undefined) {
    throw badRequest('each operation of a JSON Patch needs "op" and "path"');
  }
  const keys = keysOf(path);
  if (op === 'copy' || op === 'move') {
    // Anything else could carry an undigested value into place, or read a digest in the wrong encoding.
    const place = placeOf(keys);
    if (from === undefined || (place !== 'open' && (place === 'parent' || place !== placeOf(keysOf(from))))) {
      throw badRequest(`Secret values are kept as digests, so "${op}" can only go from one key to another of its map`);
    }
    return { op, path, from };
  }
  const { value } = operation;
  return value === undefined ? { op, path } : { op, path, value: await digestSecret(value, mac, keys) };
}

function keysOf(pointer: string): string[] {
  if (pointer !== '' && !pointer.startsWith('/')) throw badRequest('a path in a JSON Patch must start with "/"');
  return keysOfPointer(pointer);
}
