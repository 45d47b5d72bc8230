// Renders a chart as its next installation or upgrade would. The first render is the forecast. Others, with another
// time, other stand-ins or other guesses, only tell which of its values cannot be known.
import { CRD, type ObjectRef, refKey, refOf, sameKind } from '../../../shared/apiserver/meta/object-ref.ts';
import { parseServerVersion, type ServerInfo } from '../../../shared/apiserver/schema/server.ts';
import type { LiveSource } from '../../../shared/release/live/live-source.ts';
import type { Manifest, UnknownValue } from '../../../shared/release/manifest/manifest.ts';
import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import { markUnsettled } from '../../../shared/release/manifest/unsettled.ts';
import type { Rendering } from '../../../shared/release/release.ts';
import { renderingOf } from '../../../shared/release/rendering.ts';
import type { Unchecked } from '../../../shared/release/report/report.ts';
import { capabilitiesOf, namedApi, plainVersion, withApis } from '../../../shared/tools/helm/capabilities.ts';
import { type Action, inHelmOrder, isRemovalHook } from '../../../shared/tools/helm/hooks.ts';
import { LARGEST_RECORD } from '../../../shared/tools/helm/record.ts';
import {
  kindFromHook,
  lostApi,
  oversizedRecord,
  SIZE_TOLERANCE,
  stuckRelease,
} from '../../../shared/tools/helm/refusals.ts';
import { looksUpSecrets, reusableValues } from '../../../shared/tools/helm/stand-ins.ts';
import type { JsonObject } from '../../../shared/value/json.ts';
import { listed } from '../../../shared/value/text/wording.ts';
import { DryRun, type DryRunResult, type Trial } from './dry-run.ts';
import { annotatedObjects, findLastRelease, isInstalled, type LastRelease, placeOf } from './last-release.ts';
import { type PreparedChart, unlessRefused, VOLATILE } from './prepared-chart.ts';
import { encoded } from './records.ts';
import type { ReleaseMode } from './request.ts';

const FROM_SECRET = { reason: "it is made from a Secret's value, which no chart is given", isStable: true };
const HIDDEN_VALUES =
  'an upgrade without values reuses those of the last revision, which a mirror does not have: ' +
  "name them in the target's helm.values";
const ANY_OTHER_REVISION = 987_654;
const MOST_NAMED = 5;

/** Undefined if the cluster shows no such release, and the mode has another way for that case. */
export async function renderRelease(
  prepared: PreparedChart,
  mode: ReleaseMode,
  live: LiveSource,
): Promise<Rendering | undefined> {
  const { request } = prepared;
  const [found, last] = await Promise.all([capabilitiesOf(live), findLastRelease(live, request, mode)]);
  const server = {
    ...found,
    version: parseServerVersion(request.kubeVersion ?? '') ?? found.version,
    apis: withApis(found.apis, (request.apiVersions ?? []).map(namedApi)),
  };
  return new ReleaseRender(prepared, mode, { live, server, last }).run();
}

class ReleaseRender {
  readonly #prepared: PreparedChart;
  readonly #mode: ReleaseMode;
  readonly #live: LiveSource;
  readonly #server: ServerInfo;
  readonly #last: LastRelease;
  readonly #dryRun: DryRun;
  readonly #notes: Unchecked[] = [];

  constructor(
    prepared: PreparedChart,
    mode: ReleaseMode,
    cluster: { live: LiveSource; server: ServerInfo; last: LastRelease },
  ) {
    this.#prepared = prepared;
    this.#mode = mode;
    this.#live = cluster.live;
    this.#server = cluster.server;
    this.#last = cluster.last;
    this.#dryRun = new DryRun(prepared, cluster.live, cluster.server);
  }

  async run(): Promise<Rendering | undefined> {
    const mode = this.#mode;
    const { record, status } = this.#last;
    this.#refuse(mode.by === 'helm' ? stuckRelease(status) : undefined);
    this.#refuse(lostApi(record?.objects ?? [], this.#server));
    const last = this.#last.revision ?? ((await this.#showsInObjects()) ? 1 : 0);
    if (last === 0 && mode.otherwise) return undefined;

    const isGuessed = last > 0 && this.#last.revision === undefined;
    const revision = mode.isDeployed && !isGuessed ? Math.max(last, 1) : last + 1;
    const action: Action = revision === 1 ? 'install' : 'upgrade';
    const policy = mode.crds?.[action] ?? (action === 'install' ? 'Create' : 'Skip');
    const crds = { manifests: policy === 'Skip' ? [] : await this.#crds(), replaces: policy === 'CreateReplace' };
    const { hidden, withheld, ...reuse } = this.#reuse(last);
    // Helm hands values on only to an upgrade.
    const trial = {
      ...reuse,
      revision: reuse.reused ? Math.max(revision, 2) : revision,
      crds: crds.manifests.map(({ object }) => object),
    };

    const first = await this.#dryRun.render(trial);
    this.#checkSize(first);
    const marked = await this.#withUnknowns(first.manifests, trial, { withheld, isGuessed });
    const ordered = inHelmOrder(marked, crds, mode.disableHooks?.[action] ? undefined : action);
    this.#refuse(kindFromHook(ordered, this.#server));
    const { definitions, unchecked = [] } = renderingOf([first]);
    const doubted = (manifest: Manifest): Manifest => (hidden ? { ...manifest, doubt: HIDDEN_VALUES } : manifest);
    const inventory = await this.#inventory(last, ordered);
    return {
      manifests: this.#withRecorded(ordered).map(doubted),
      definitions,
      removalHooks: first.manifests.filter(isRemovalHook),
      takesSecretValues:
        this.#dryRun.lookups.askedForSecret || withheld === true || looksUpSecrets(record?.content?.release),
      ...(inventory && { inventory: inventory.map(doubted), isInventoryPartial: !record }),
      unchecked: [...unchecked, ...this.#notes],
    };
  }

  /** Without a record, an object that bears the release's name shows that there is one. */
  async #showsInObjects(): Promise<boolean> {
    const render = (revision: number): Promise<DryRunResult | undefined> =>
      unlessRefused(this.#dryRun.render({ revision }));
    const rendered = (await render(2)) ?? (await render(1));
    if (!rendered) return true;
    const refs = rendered.manifests.map(({ object }) => this.#placeOf(object));
    return isInstalled(this.#live, refs, this.#mode.isNameGuessed ? undefined : this.#prepared.request.name);
  }

  /** What becomes of the last revision's values. `hidden`: they are reused, but not at hand. */
  #reuse(last: number): Pick<Trial, 'reused' | 'doubt'> & { readonly hidden?: boolean; readonly withheld?: boolean } {
    const { record, unreadable } = this.#last;
    const mayReuse = this.#mode.by === 'helm' && this.#prepared.values.isEmpty && last > 0;
    if (last > 0 && !record) {
      const lost = ['the API versions of its last manifest', ...(mayReuse ? ['the values that it reuses'] : [])];
      if (this.#last.revision === undefined) lost.push('its revision');
      this.#note('helm-record', `its record was not read (${unreadable}), so these are not known: ${lost.join(', ')}`);
      return { doubt: mayReuse ? 'the values that it reuses are not known' : undefined };
    }
    if (!mayReuse || !record?.hasValues) return {};
    if (!record.content) {
      this.#note('helm-record', HIDDEN_VALUES);
      return { hidden: true, doubt: HIDDEN_VALUES };
    }
    const { withheld, ...reused } = reusableValues(record.content.release, record.content.objects);
    if (withheld.length === 0) return { reused };
    const doubt = `it reuses values that may be secret, and got stand-ins for ${listed(withheld, MOST_NAMED)}`;
    this.#note('helm-record', doubt);
    return { reused, doubt, withheld: true };
  }

  /** Those in the `crds` folders of the chart and its enabled subcharts. Only `helm template` tells them. */
  async #crds(): Promise<readonly Manifest[]> {
    const prepared = this.#prepared;
    if (!prepared.copy.hasCrds()) return [];
    const bare = prepared.copy.rewrite(prepared.sandbox.scratch('bare'), () => '');
    const flags = ['--include-crds', `--kube-version=${plainVersion(this.#server)}`];
    const result = await prepared.helm(['template', ...flags], 'first', bare);
    if (result.status !== 0) throw await prepared.failure(result);
    const { manifests } = prepared.read(result.stdout).crds;
    return this.#mode.takesOnlyCrds ? manifests.filter(({ object }) => sameKind(refOf(object), CRD)) : manifests;
  }

  async #withUnknowns(
    first: readonly Manifest[],
    trial: Trial,
    given: { withheld?: boolean; isGuessed: boolean },
  ): Promise<readonly Manifest[]> {
    const { values, copy } = this.#prepared;
    const { lookups } = this.#dryRun;
    let manifests = first;
    /** Tells whether that render worked. */
    const compare = async (other: Partial<Trial>, why: Omit<UnknownValue, 'at'>): Promise<boolean> => {
      const again = await unlessRefused(this.#dryRun.render({ ...trial, ...other }));
      if (again) manifests = markUnsettled(manifests, again.manifests, why);
      return again !== undefined;
    };
    const later = this.#prepared.later();
    if (later !== undefined && !(await compare({ folder: later }, VOLATILE))) await compare({}, VOLATILE);
    if (given.isGuessed && copy.texts().some((text) => /\.Revision\b/.test(text))) {
      await compare(
        { revision: ANY_OTHER_REVISION },
        { reason: "it depends on the release's revision, which is not known" },
      );
    }
    if (lookups.gaveStandIns || given.withheld || values.unknown) {
      const why = values.unknown ?? FROM_SECRET;
      if (!(await compare({ round: 'second' }, why))) manifests = markUnsettled(manifests, [], why);
    }
    if (lookups.unanswered.size > 0) {
      const what = listed([...lookups.unanswered.keys()], MOST_NAMED);
      const reason = `the chart looks up ${what}, and ${[...lookups.unanswered.values()][0]}`;
      this.#note('helm-lookup', reason);
      await compare({ isContrary: true }, { reason, isStable: true });
    }
    return manifests;
  }

  #checkSize({ json }: DryRunResult): void {
    if (json.length < LARGEST_RECORD / 2) return;
    const { length } = encoded(json);
    this.#refuse(oversizedRecord(length));
    if (length < LARGEST_RECORD * (1 - SIZE_TOLERANCE)) return;
    this.#note(
      'helm-record',
      `its record would have about ${length} bytes, too near the limit of ${LARGEST_RECORD} to tell`,
    );
  }

  #withRecorded(manifests: readonly Manifest[]): Manifest[] {
    const { record, revision } = this.#last;
    if (!record && revision !== 0) return [...manifests];
    const keyOf = (object: JsonObject): string => refKey(this.#placeOf(object));
    const recorded = new Map((record?.content ?? record)?.objects.map((object) => [keyOf(object), object]));
    return manifests.map(({ helm, ...manifest }) => {
      const previous = recorded.get(keyOf(manifest.object));
      const known = {
        isRecorded: previous !== undefined,
        previous: record?.content && previous,
        serverSide: record?.serverSide,
      };
      return { ...manifest, helm: helm && { ...helm, ...known } };
    });
  }

  async #inventory(last: number, manifests: readonly Manifest[]): Promise<Manifest[] | undefined> {
    const { file, request } = this.#prepared;
    const { record } = this.#last;
    if (record) return record.objects.map((object) => ({ object, file }));
    // helm-controller keeps an inventory of its own.
    if (last === 0 || this.#mode.by !== 'helm' || this.#mode.isDeployed) return undefined;
    const refs = manifests.map(({ object }) => this.#placeOf(object));
    return (await annotatedObjects(this.#live, request, refs)).map((manifest) => ({ ...manifest, file }));
  }

  #placeOf(object: JsonObject): ObjectRef {
    return placeOf(object, this.#prepared.request.namespace, this.#server);
  }

  /** What stands in the way of the next revision says nothing of the one that is deployed. */
  #refuse(reason: string | undefined): void {
    if (reason !== undefined && !this.#mode.isDeployed) throw new ManifestError(reason, this.#prepared.file);
  }

  #note(code: Unchecked['code'], text: string): void {
    const { name, namespace } = this.#prepared.request;
    this.#notes.push({ code, message: `Helm release ${namespace}/${name}: ${text}.` });
  }
}
