import { refOf } from '../../apiserver/meta/object-ref.ts';
import type { HelmPart, Manifest } from '../../release/manifest/manifest.ts';
import { compareText, type JsonObject, stringIn } from '../../value/json.ts';

export const HELM_HOOK = 'helm.sh/hook';

export type Action = 'install' | 'upgrade';

export function isHook(object: JsonObject | undefined): boolean {
  return stringIn(object, 'metadata', 'annotations', HELM_HOOK) !== undefined;
}

export function eventsOf(hook: JsonObject): string[] {
  return wordsIn(hook, HELM_HOOK) ?? [];
}

/** Whether it runs when its release is uninstalled. */
export function isRemovalHook({ object }: Manifest): boolean {
  return eventsOf(object).some((event) => event.endsWith('-delete'));
}

/** When Helm deletes a hook. */
export function deletePoliciesOf(hook: JsonObject): string[] {
  return wordsIn(hook, `${HELM_HOOK}-delete-policy`) ?? ['before-hook-creation'];
}

/**
 * What an installation or an upgrade writes, in its order. The members are one stage, and each hook is its own. Hooks
 * of other events are left out.
 */
export function inHelmOrder(
  rendered: readonly Manifest[],
  crds: { readonly manifests: readonly Manifest[]; readonly replaces: boolean },
  hooksOf: Action | undefined,
): Manifest[] {
  const hooks = (role: 'pre-hook' | 'post-hook'): [HelmPart['role'], Manifest[]][] =>
    rendered
      .filter(({ object }) => hooksOf && eventsOf(object).includes(role.replace('hook', hooksOf)))
      .sort(({ object: a }, { object: b }) => weightOf(a) - weightOf(b) || compareText(refOf(a).name, refOf(b).name))
      // A hook is made anew each time, so one random value in it serves as well as another.
      .filter(({ unknownValues = [] }) => unknownValues.every(({ at, isStable }) => at.length > 0 || !isStable))
      .map(({ unknownValues: _, ...hook }) => [role, [hook]]);
  const before = hooks('pre-hook');
  const isRepeated = ([, [hook]]: [string, Manifest[]]): boolean =>
    before.some(([, [earlier]]) => earlier?.object === hook?.object);
  const stages: [HelmPart['role'], readonly Manifest[]][] = [
    [crds.replaces ? 'replaced-crd' : 'crd', crds.manifests],
    ...before,
    ['member', rendered.filter(({ object }) => !isHook(object))],
    ...hooks('post-hook').filter((hook) => !isRepeated(hook)),
  ];
  return stages.flatMap(([role, manifests], stage) => manifests.map((each) => ({ ...each, helm: { role, stage } })));
}

function wordsIn(object: JsonObject, annotation: string): string[] | undefined {
  return stringIn(object, 'metadata', 'annotations', annotation)
    ?.split(',')
    .map((word) => word.trim().toLowerCase());
}

function weightOf(hook: JsonObject): number {
  const weight = stringIn(hook, 'metadata', 'annotations', `${HELM_HOOK}-weight`) ?? '';
  return /^[+-]?\d+$/.test(weight) ? Number(weight) : 0;
}
