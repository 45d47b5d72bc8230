// A deployer that waits for a hook or a wave never comes to what that needs from a later one.
import { describeRef, refKey } from '../../../apiserver/meta/object-ref.ts';
import { objectOf } from '../../../cluster/cluster.ts';
import { releaseKey } from '../../../release/release.ts';
import { syncStepOf } from '../../../tools/argocd/order.ts';
import type { Findings } from '../../findings/findings.ts';
import type { ReleaseObject } from '../../rehearse/release-objects.ts';
import type { CheckFinding, RehearsedChange } from '../check.ts';
import { findingOn } from '../consequence.ts';
import { referencesOfPods } from '../graph/references.ts';
import { keysOf, type Targets } from './targets.ts';
import { describeNeed } from './wording.ts';

interface Step {
  /** Compared one part after another. */
  readonly rank: readonly [number, number];
  readonly tool: 'Helm' | 'Argo CD';
  /** Whether the tool goes on only once the object runs or has run. Undefined if a flag decides. */
  readonly waits: boolean | undefined;
}

const HELM_WAITS_FOR = ['Job', 'Pod'];
const ARGOCD_WAITS_FOR = [...HELM_WAITS_FOR, 'Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'Rollout'];
const FIXES = {
  Helm: (needed: string) => `Make ${needed} a hook of the same event, with a lower helm.sh/hook-weight.`,
  'Argo CD': (needed: string) => `Give ${needed} the same phase, and an earlier argocd.argoproj.io/sync-wave.`,
};

function stepOf({ ref, manifest: { helm, object } }: ReleaseObject, deployer: string | undefined): Step | undefined {
  if (helm) {
    const waits = helm.role === 'member' ? undefined : HELM_WAITS_FOR.includes(ref.kind);
    return { tool: 'Helm', rank: [helm.stage, 0], waits: ARGOCD_WAITS_FOR.includes(ref.kind) && waits };
  }
  if (deployer !== 'argocd') return undefined;
  const { phase, wave } = syncStepOf(object);
  return { tool: 'Argo CD', rank: [phase, wave], waits: ARGOCD_WAITS_FOR.includes(ref.kind) };
}

export async function lateNeeds(change: RehearsedChange, targets: Targets): Promise<CheckFinding[]> {
  const declared = new Map<string, [ReleaseObject, Findings]>(
    [...change.objects].filter(([{ leavesGit }]) => !leavesGit).map((entry) => [refKey(entry[0].ref), entry]),
  );
  const findings = (await change.graph.templateEdits()).flatMap(({ edit, after }) => {
    const [object, found] = declared.get(refKey(edit.ref)) ?? [];
    const step = object && stepOf(object, found?.deployer);
    if (!after || after.isIdle || !step || step.waits === false) return [];
    const comesLater = (provider: ReleaseObject | undefined): boolean => {
      const isOwn = provider && releaseKey(provider.release.id) === releaseKey(edit.release.id);
      const [phase = -1, wave = 0] = (isOwn && stepOf(provider, found?.deployer)?.rank) || [];
      return (phase - step.rank[0] || wave - step.rank[1]) > 0;
    };
    const needs = referencesOfPods(after).filter(({ isOptional, use }) => !isOptional && use !== 'pull-secret');
    return [...new Map(needs.map((each) => [`${refKey(each.to)} ${each.key}`, each])).values()].map(
      async (reference) => {
        const { to, key, use, at, isUnused } = reference;
        const providers = [to, ...targets.makersOf(to, 'after').map(({ maker }) => maker)].flatMap(
          (ref) => declared.get(refKey(ref))?.[0] ?? [],
        );
        const [provider] = providers;
        if (!provider || !providers.every(comesLater) || targets.makers.comesAnyway(to)) return [];
        const lookup = await change.before.get(to);
        const isUnseen = 'reason' in lookup;
        // Where the live data does not tell, what git had before is taken to be there.
        const old = isUnseen ? provider.base?.object : objectOf(lookup);
        const listsKeys = !isUnseen || refKey(provider.ref) === refKey(to);
        if (old && (key === undefined || !listsKeys || keysOf(old, use).includes(key))) return [];
        if (old && (await targets.resolve(reference, 'after')).state !== 'found') return [];
        const doubt = isUnseen ? 'it is in the cluster already' : isUnused ? 'the volume stays unmounted' : undefined;
        const unless = doubt ?? (step.waits ? undefined : 'Helm does not wait');
        const need = `${describeRef(after.ref)} needs ${describeNeed(reference, old ? 'key' : 'object')}`;
        const source = refKey(provider.ref) === refKey(to) ? 'it' : describeRef(provider.ref);
        const message = `${need}, but ${step.tool} writes ${source} only after this has run, so the deployment hangs${unless ? `, unless ${unless}` : ''}.`;
        const fix = FIXES[step.tool](describeRef(provider.ref));
        return [findingOn(edit, { code: 'missing-reference', certain: !unless, message, fix, at })];
      },
    );
  });
  const all = (await Promise.all(findings)).flat();
  return [...new Map(all.map((each) => [each.warning?.message, each])).values()];
}
