import { describeRef, type ObjectRef } from '../../../shared/apiserver/meta/object-ref.ts';
import { Registry } from '../../../shared/apiserver/api/registry.ts';
import { contentOf, stackOf } from '../../../shared/documents/document.ts';
import { withoutOwners } from '../../../shared/apiserver/ownership/owner.ts';
import { mergeDiff, threeWayPatch } from '../../../shared/apiserver/patch/three-way.ts';
import { isSecret } from '../../../shared/release/secret/digest.ts';
import { maskSecret } from '../../../shared/release/secret/mask.ts';
import { asMap } from '../../../shared/apiserver/merge/shape.ts';
import { type JsonObject, objectIn, stringIn, withIn } from '../../../shared/value/json.ts';
import { CannotRun } from '../../system/cannot-run.ts';
import { type NamedDocument, readNamed } from '../documents/named-document.ts';
import { discover, isCalled, resourcePath } from '../../cluster/kube/discovery.ts';
import type { KubeServer } from '../../cluster/kube/kube-api.ts';

/** Something that was opened for editing. */
export interface Subject {
  readonly ref: ObjectRef;
  readonly shown: JsonObject;
  /** Sends how `edited` differs from `shown`, on condition that nothing else has changed. */
  save(edited: JsonObject, fieldManager: string): Promise<unknown>;
}

export async function openDocument(named: NamedDocument): Promise<Subject> {
  const { ref, client } = named;
  if (ref.kind === 'Stack') throw new CannotRun('a stack is not edited in place: change its file, and apply that');
  const live = await readNamed(named);
  const stack = stackOf(live);
  if (stack !== undefined) {
    throw new CannotRun(`${describeRef(ref)} is a member of the stack "${stack}", and changes only through it`);
  }
  const metadata = { name: ref.name, ...objectIn(contentOf(live), 'metadata') };
  const shown = { kind: ref.kind, metadata, spec: live.spec ?? {} };
  const resourceVersion = stringIn(live, 'metadata', 'resourceVersion');
  return {
    ref,
    shown,
    save(edited, fieldManager) {
      // An ordinary apply would drop what an earlier edit set.
      const query = { fieldManager, force: 'true', prune: 'false', resourceVersion };
      const body = mergeDiff({ previous: shown, live: shown, next: edited });
      return client.send(ref, { method: 'PATCH', query, body, once: true });
    },
  };
}

export async function openObject(server: KubeServer, written: string, given: string | undefined): Promise<Subject> {
  const [, word, name] = /^([^/]+)\/(.+)$/.exec(written) ?? [];
  if (!word || !name) throw new CannotRun(`name the object as KIND NAME, such as deployment web, not "${written}"`);
  const served = (await discover(server)).kinds.find((each) => isCalled(each, word));
  if (!served) throw new CannotRun(`the cluster has no kind that is called "${word}"`);
  const { group, kind, apiVersion } = served;
  const namespace = served.namespaced ? (given ?? 'default') : '';
  const path = resourcePath(served, namespace, name);
  const live = await server.get(path);
  // Status is written through its own subresource, so an edit to it would be dropped unseen.
  const bare = withIn(withoutOwners(live), ['status'], undefined);
  const shown = isSecret(bare) ? asMap(maskSecret(bare)) : bare;
  return {
    ref: { group, kind, namespace, name },
    shown,
    // A patch takes the fields that it changes from their owners and, unlike an apply, can remove another's field.
    save(edited, fieldManager) {
      const sides = { previous: shown, live: shown, next: edited };
      const type = new Registry().byKind(apiVersion, kind);
      const patch = type ? asMap(threeWayPatch(type, sides).body) : mergeDiff(sides);
      const body = withIn(patch, ['metadata', 'resourceVersion'], stringIn(live, 'metadata', 'resourceVersion'));
      const contentType = `application/${type ? 'strategic-merge' : 'merge'}-patch+json`;
      return server.patch(path, { contentType, body }, { fieldManager, fieldValidation: 'Strict' });
    },
  };
}
