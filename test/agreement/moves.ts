import fc from 'fast-check';
import { read } from '../../shared/apiserver/api/read.ts';
import type { Registry } from '../../shared/apiserver/api/registry.ts';
import type { ResourceType } from '../../shared/apiserver/schema/resource-type.ts';
import { ApiError } from '../../shared/apiserver/meta/status.ts';
import type { Verb, WriteRequest } from '../../shared/apiserver/meta/write-request.ts';
import { clientSideApply } from '../../shared/apiserver/patch/three-way.ts';
import { isObject } from '../../shared/value/json.ts';
import { metadata, type Subject, some, typeOf } from './subjects.ts';

export const NAMESPACE = 'agreement';

const OFTEN = {
  apply: 12,
  clientSideApply: 3,
  merge: 3,
  strategic: 3,
  json: 2,
  replace: 2,
  resend: 2,
  create: 1,
  delete: 1,
  forget: 1,
};
type Action = keyof typeof OFTEN | 'scale' | 'applyScale' | 'status' | 'applyStatus';

/** A write, short of the object that it will meet. Plain data, so that a failing sequence shrinks and prints well. */
export interface Move {
  action: Action;
  manager: string;
  force: boolean;
  /** Whether the parts are laid over the least valid object, or sent alone. */
  whole: boolean;
  parts: any;
  /** Whether it is made in the kind's older API version, if it has one. */
  older?: { parts: any };
  /** Picks among the places of the live object, or a number of replicas. */
  choice: number;
}

const partsOf = ({ parts, status }: Pick<Subject, 'parts' | 'status'>) =>
  some({ metadata, ...parts, ...(status && { status }) });

export function moves(subject: Subject): fc.Arbitrary<Move> {
  const weights = {
    ...OFTEN,
    ...(typeOf(subject).scale && { scale: 2, applyScale: 1 }),
    ...(subject.status && { status: 1, applyStatus: 2 }),
  };
  return fc.record({
    action: fc.constantFrom(
      ...Object.entries(weights).flatMap(([action, weight]) => Array<Action>(weight).fill(action as Action)),
    ),
    manager: fc.constantFrom('ann', 'bo', 'cy', 'kubectl'),
    force: fc.boolean(),
    whole: fc.constantFrom(true, true, false),
    parts: partsOf(subject),
    choice: fc.nat(999),
    ...(subject.older && {
      older: fc.option(fc.record({ parts: partsOf(subject.older) }), { nil: undefined, freq: 2 }),
    }),
  });
}

function overlay(base: any, top: any): any {
  if (!isObject(base) || !isObject(top)) return top;
  return {
    ...base,
    ...Object.fromEntries(Object.entries(top).map(([key, value]) => [key, overlay(base[key], value)])),
  };
}

/** JSON pointers to what a person might patch. */
function pointers(value: any, prefix = ''): string[] {
  if (/^\/(apiVersion|kind|status|metadata\/(?!labels|annotations|finalizers))/.test(prefix)) return [];
  const members = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  const below = members.flatMap(([key, member]) => pointers(member, `${prefix}/${key.replaceAll('/', '~1')}`));
  return prefix && prefix !== '/metadata' ? [prefix, ...below] : below;
}

export function typeFor(registry: Registry, { apiVersion, kind, older }: Subject, move: Move): ResourceType {
  return registry.byKind(move.older ? older!.apiVersion : apiVersion, kind)!;
}

export function requestFor(
  subject: Subject,
  move: Move,
  name: string,
  stored: any,
  type = typeOf(subject),
): WriteRequest {
  const live = stored && stored.apiVersion !== type.apiVersion ? read(type, stored) : stored;
  const namespace = type.namespaced ? NAMESPACE : '';
  const identity = {
    apiVersion: type.apiVersion,
    kind: type.kind,
    metadata: { name, ...(namespace && { namespace }) },
  };
  const { action, manager, force, choice } = move;
  const chosen = (type.apiVersion === subject.apiVersion ? move : move.older!).parts;
  const parts = { ...chosen, metadata: chosen.metadata ?? {} };
  const manifest = overlay(move.whole || !live ? { ...identity, ...subject.least } : identity, parts);
  const addressed = (verb: Verb, subresource?: 'scale' | 'status') => ({
    ...verb,
    namespace,
    name,
    manager,
    subresource,
  });
  const merge = (body: any): Verb => ({ verb: 'patch', patchType: 'merge', body });
  const scale = { spec: { replicas: choice % 4 } };

  // Patches of nothing would only test the 404.
  if (!live && choice % 8 !== 0 && action !== 'clientSideApply') {
    return addressed(
      action.startsWith('apply') ? { verb: 'apply', body: manifest, force } : { verb: 'create', body: manifest },
    );
  }
  switch (action) {
    case 'apply':
    case 'applyStatus':
      return addressed({ verb: 'apply', body: manifest, force }, action === 'apply' ? undefined : 'status');
    case 'clientSideApply':
      try {
        return addressed(clientSideApply(type, manifest, live));
      } catch (error) {
        if (error instanceof ApiError) return addressed(merge(parts));
        throw error;
      }
    case 'merge':
    case 'status':
      return addressed(merge(parts), action === 'merge' ? undefined : action);
    case 'strategic':
      return addressed({ verb: 'patch', patchType: 'strategic', body: parts });
    case 'resend':
      return addressed({
        verb: 'patch',
        patchType: force ? 'strategic' : 'merge',
        body: { ...identity, ...subject.least },
      });
    case 'json': {
      const places = pointers(live).sort();
      const [path, from] = [choice, choice * 7].map((index) => places[index % places.length] ?? '/spec');
      return addressed({
        verb: 'patch',
        patchType: 'json',
        body: [force ? { op: 'remove', path } : { op: 'copy', from, path }],
      });
    }
    case 'replace': {
      const version = force && live ? { metadata: { resourceVersion: live.metadata.resourceVersion } } : {};
      return addressed({ verb: 'replace', body: overlay(manifest, version) });
    }
    case 'create':
      return addressed({ verb: 'create', body: manifest });
    case 'delete':
      return addressed({ verb: 'delete' });
    case 'forget':
      return addressed(merge({ metadata: { managedFields: force ? [{}] : [] } }));
    case 'scale':
      return addressed(merge(scale), 'scale');
    case 'applyScale':
      return addressed(
        { verb: 'apply', force, body: { ...identity, apiVersion: 'autoscaling/v1', kind: 'Scale', ...scale } },
        'scale',
      );
  }
}
