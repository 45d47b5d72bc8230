// A release that cannot be rendered here is deployed all the same, and others may rely on what it brings.
import type { Cluster } from '../cluster/cluster.ts';
import type { Findings } from './findings/findings.ts';
import { describeRelease, type Release } from '../release/release.ts';

export function assumeNamespaces(unrendered: readonly Release[], cluster: Cluster): void {
  for (const { namespace: name, createNamespace } of unrendered.map(({ options }) => options)) {
    if (createNamespace && name) cluster.assume({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  }
}

/** An object whose kind nothing defines is in doubt, and not refused, while such a release may hold the CRD. */
export function withUnrenderedKinds(found: Findings, unrendered: readonly Release[]): Findings {
  const [first] = unrendered;
  if (!first || found.cause !== 'no-crd') return found;
  const others = unrendered.length > 1 ? ', or another release that was not rendered,' : ', which was not rendered,';
  return {
    ...found,
    outcome: 'unknown',
    reason: `${found.reason}, but ${describeRelease(first.id)}${others} may bring it`,
  };
}
