import { LIMITS } from '../../limits.ts';
import { exceedsNesting, stringifyJson } from '../../value/json-text.ts';
import { clone, equal, isObject, type Json, type JsonObject, own, setOwn } from '../../value/json.ts';
import { keysOfPointer } from '../fields/path.ts';
import { ApiError, badRequest, tooLarge } from '../meta/status.ts';

/** A place in the working copy: its container, and the last token of the pointer to it. */
interface Slot {
  readonly parent: JsonObject | Json[];
  readonly token: string;
}

/** RFC 6902, with the server's liberties: `replace` may add a key to a map, and a negative index counts from the end. */
export function applyJsonPatch(target: Json, patch: Json): Json {
  if (!Array.isArray(patch) || !patch.every(isObject)) throw badRequest('a JSON Patch must be a list of operations');
  if (patch.length > LIMITS.patchOperations) {
    throw tooLarge(
      `a JSON Patch may hold at most ${LIMITS.patchOperations} operations, and this one has ${patch.length}`,
    );
  }
  // The holder gives the empty pointer a slot like any other.
  const holder = { root: clone(target) };
  let copiedBytes = 0;
  for (const [index, operation] of patch.entries()) {
    const fail = (why: string): never => {
      throw new ApiError(422, 'Invalid', `operation ${index + 1} of the JSON Patch cannot be applied: ${why}`);
    };
    const slotOf = (member: 'path' | 'from'): Slot =>
      locate(holder, operation[member]) ?? fail(`its ${member} leads nowhere`);
    const take = (slot: Slot): Json => {
      const removed = remove(slot);
      return removed === undefined ? fail('there is no such value') : removed;
    };
    const put = (value: Json, mode: 'insert' | 'overwrite'): void => {
      if (!store(slotOf('path'), value, mode)) fail('its index is out of range');
    };
    const value = clone(operation.value ?? null);
    if (operation.op === 'add') put(value, 'insert');
    else if (operation.op === 'replace') put(value, 'overwrite');
    else if (operation.op === 'remove') take(slotOf('path'));
    else if (operation.op === 'move') put(take(slotOf('from')), 'insert');
    else if (operation.op === 'test') {
      if (!equal(value, load(slotOf('path')) ?? null)) fail('the test failed');
    } else if (operation.op === 'copy') {
      const source = load(slotOf('from')) ?? null;
      if (exceedsNesting(source, LIMITS.nesting)) fail(`nesting is deeper than the limit of ${LIMITS.nesting} levels`);
      copiedBytes += stringifyJson(source).length;
      if (copiedBytes > LIMITS.objectBytes) throw tooLarge(`a JSON Patch may copy at most ${LIMITS.objectBytes} bytes`);
      put(clone(source), 'insert');
    } else fail('its op is not add, remove, replace, move, copy or test');
  }
  return holder.root ?? null;
}

function locate(holder: JsonObject, pointer: Json | undefined): Slot | undefined {
  if (typeof pointer !== 'string' || !/^(\/|$)/.test(pointer)) return undefined;
  let slot: Slot = { parent: holder, token: 'root' };
  for (const token of keysOfPointer(pointer)) {
    const parent = load(slot);
    if (typeof parent !== 'object' || parent === null) return undefined;
    slot = { parent, token };
  }
  return slot;
}

function position(token: string, length: number): number | undefined {
  const index = /^-?\d+$/.test(token) ? Number(token) : Number.NaN;
  return index >= -length && index < length ? (index + length) % length : undefined;
}

function load({ parent, token }: Slot): Json | undefined {
  return Array.isArray(parent) ? parent[position(token, parent.length) ?? parent.length] : own(parent, token);
}

function remove(slot: Slot): Json | undefined {
  const { parent, token } = slot;
  const value = load(slot);
  if (Array.isArray(parent)) parent.splice(position(token, parent.length) ?? parent.length, 1);
  else delete parent[token];
  return value;
}

function store({ parent, token }: Slot, value: Json, mode: 'insert' | 'overwrite'): boolean {
  if (!Array.isArray(parent)) {
    setOwn(parent, token, value);
    return true;
  }
  const inserting = mode === 'insert';
  const index = inserting && token === '-' ? parent.length : position(token, parent.length + Number(inserting));
  if (index !== undefined) parent.splice(index, inserting ? 0 : 1, value);
  return index !== undefined;
}
