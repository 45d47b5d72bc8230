import { type JsonObject, listIn, withIn } from '../../value/json.ts';
import type { Cursor } from '../validation/cursor.ts';

const STANDARD = ['kubernetes', 'orphan', 'foregroundDeletion'];

export function withFinalizer(object: JsonObject, name: string, section = 'metadata'): JsonObject {
  const finalizers = listIn(object, section, 'finalizers');
  return finalizers.includes(name) ? object : withIn(object, [section, 'finalizers'], [...finalizers, name]);
}

export function checkFinalizerDomain(finalizer: Cursor): void {
  if (!finalizer.text.includes('/') && !STANDARD.includes(finalizer.text)) {
    finalizer.invalid('name is neither a standard finalizer name nor is it fully qualified');
  }
}
