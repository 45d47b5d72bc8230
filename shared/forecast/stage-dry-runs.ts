import { describeRef, type ObjectRef, sameKind } from '../apiserver/meta/object-ref.ts';
import { ADMISSION_GROUP, LIMIT_RANGE, POLICY, QUOTA, RBAC_GROUP, SERVICE } from '../cluster/admission/kinds.ts';
import { stringIn } from '../value/json.ts';
import { whenReady } from '../value/on-demand.ts';
import type { Forecast } from './findings/findings.ts';
import type { Rehearser } from './rehearse/rehearser.ts';
import type { ReleaseObject } from './rehearse/release-objects.ts';
import type { Stage } from './rehearse/schedule.ts';

/**
 * The dry runs that a deployer makes of a whole stage before its first write. They can differ from the writes only after
 * one that admission looks at, so they are put off until then.
 */
export class StageDryRuns {
  #first: { readonly ref: ObjectRef; readonly found: ReadonlyMap<ReleaseObject, Forecast> } | undefined;

  constructor(
    private readonly stage: Stage,
    private readonly rehearser: Rehearser,
    private readonly rehearse: (object: ReleaseObject) => Promise<Forecast>,
  ) {}

  /** Call it before an object's write reaches the working copy. */
  async precede(written: ReleaseObject): Promise<void> {
    if (this.#first || written.leavesGit || !(await this.#decidesAdmission(written.ref))) return;
    const found = new Map<ReleaseObject, Forecast>();
    for (const object of this.stage.slice(this.stage.indexOf(written) + 1))
      found.set(object, await this.rehearse(object));
    this.#first = { ref: written.ref, found };
  }

  /** A write that would pass is never sent if its dry run fails. */
  judged(object: ReleaseObject, write: Forecast): Forecast {
    const dry = this.#first?.found.get(object);
    if (!this.#first || !dry || dry.result || write.outcome === 'invalid' || dry.outcome === write.outcome)
      return write;
    const why =
      `Flux dry-runs a whole stage before its first write, so ${describeRef(this.#first.ref)} and the rest of the stage ` +
      'are still as before, at every retry. Deploy what this needs first, or from a Kustomization in dependsOn';
    return { ...dry, reason: `${dry.reason}. ${why}` };
  }

  async #decidesAdmission(ref: ObjectRef): Promise<boolean> {
    if ([RBAC_GROUP, ADMISSION_GROUP].includes(ref.group) || ref.kind.endsWith('Class') || ref.kind === 'ServiceCIDR')
      return true;
    if ([QUOTA, LIMIT_RANGE, SERVICE].some((kind) => sameKind(kind, ref))) return true;
    const policies = await whenReady(() => this.rehearser.admission.surroundings.objects.list(POLICY));
    return policies.some((policy) => stringIn(policy, 'spec', 'paramKind', 'kind') === ref.kind);
  }
}
