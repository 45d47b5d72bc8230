import type { Manifest } from '../release/manifest/manifest.ts';
import { CRD, NAMESPACE, type ObjectRef, sameKind } from '../apiserver/meta/object-ref.ts';
import type { Tool } from './deployer.ts';
import { fluxStages } from './flux/order.ts';

/** The kinds that other objects need before they can be written. */
export function isPrerequisite(ref: ObjectRef): boolean {
  return sameKind(ref, CRD) || sameKind(ref, NAMESPACE);
}

/**
 * A release's objects in the order in which the tool writes them. It resolves all the kinds of a stage before its first
 * write there, so a CRD serves only the stages after its own.
 */
export function stagesOf<T extends { readonly ref: ObjectRef; readonly manifest: Manifest }>(
  tool: Tool,
  objects: readonly T[],
): (readonly T[])[] {
  if (tool === 'kubectl' || tool === 'kubectl-client') return [objects];
  if (tool === 'flux') return fluxStages(objects);
  return [objects.filter(({ ref }) => isPrerequisite(ref)), objects.filter(({ ref }) => !isPrerequisite(ref))];
}
