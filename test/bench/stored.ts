import { Registry } from '../../shared/apiserver/api/registry.ts';
import { write } from '../../shared/apiserver/api/write.ts';

const registry = new Registry();

/** Applies a manifest with the engine alone, as the manager `ci`. */
export function applied(body: any, live?: any, manager = 'ci') {
  const { name, namespace } = body.metadata;
  const stamps = { now: '2026-01-01T00:00:00Z', uid: `uid-${name}`, resourceVersion: live ? '2' : '1' };
  const request = { verb: 'apply', body, manager, force: true, name, namespace } as const;
  return write(registry.byKind(body.apiVersion, body.kind)!, live, request, stamps).object;
}

/** What `kubectl get -o json --show-managed-fields` prints once the manifests are applied. */
export const dumpOf = (objects: object[]) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects });
