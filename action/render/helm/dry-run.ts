import { type ObjectRef, sameKind, SECRET } from '../../../shared/apiserver/meta/object-ref.ts';
import type { ServedApi, ServerInfo } from '../../../shared/apiserver/schema/server.ts';
import type { LiveSource } from '../../../shared/release/live/live-source.ts';
import type { ManifestFile } from '../../../shared/release/manifest/read-manifests.ts';
import { definedApis, namedApi, withApis } from '../../../shared/tools/helm/capabilities.ts';
import { Lookups } from '../../../shared/tools/helm/lookups.ts';
import type { Round } from '../../../shared/tools/helm/stand-ins.ts';
import { type JsonObject, objectsIn, stringIn } from '../../../shared/value/json.ts';
import type { ProgramResult } from '../../system/run-program.ts';
import { writeWithFolders } from '../sandbox.ts';
import { withLoopbackApi } from './loopback-api.ts';
import type { PreparedChart } from './prepared-chart.ts';
import { keysIn } from './probe-template.ts';
import { madeUpRecord } from './records.ts';
import { withTemplateEnds } from './template-ends.ts';

/** One of the renders of a release. */
export interface Trial {
  /** 1 is an installation. */
  readonly revision: number;
  /** The CRDs that are written first, and so are among the cluster's APIs. */
  readonly crds?: readonly JsonObject[];
  /** The last revision's values. */
  readonly reused?: Record<Round, JsonObject>;
  /** Why the real deployment might not fail where this does. */
  readonly doubt?: string;
  readonly round?: Round;
  /** Answers the other way where the live source cannot tell whether an object exists. */
  readonly isContrary?: boolean;
  readonly folder?: string;
}

export interface DryRunResult extends ManifestFile {
  /** The release as Helm would record it. */
  readonly json: string;
}

const NO_MATCH = /no matches for kind "([^"]+)" in version "([^"]+)"/g;

/** Runs `helm upgrade --install` as a dry run, against a picture of the cluster. */
export class DryRun {
  readonly lookups: Lookups;
  readonly #prepared: PreparedChart;
  readonly #server: ServerInfo;
  /** Kinds that the chart has and the cluster lacks. Another release may bring them, so the rehearsal must judge. */
  readonly #unserved: ServedApi[] = [];

  constructor(prepared: PreparedChart, live: LiveSource, server: ServerInfo) {
    const texts = (): string[] =>
      [...prepared.copy.texts(), ...prepared.values.texts].filter((text) => /lookup|secret/i.test(text));
    this.lookups = new Lookups(live, () => keysIn(texts().join('\n')));
    this.#prepared = prepared;
    this.#server = server;
  }

  async render(trial: Trial): Promise<DryRunResult> {
    const prepared = this.#prepared;
    let result = await this.#run(trial);
    const missing = result.status === 0 ? [] : [...result.stderr.matchAll(NO_MATCH)];
    if (missing.length > 0) {
      this.#unserved.push(...missing.map(([, kind, apiVersion]) => namedApi(`${apiVersion}/${kind}`)));
      result = await this.#run(trial);
    }
    if (result.status !== 0) throw await prepared.failure(result, this.#doubtAbout(result, trial));

    const release = JSON.parse(result.stdout) as JsonObject;
    const hooks = objectsIn(release, 'hooks').map(
      (hook) => `---\n# Source: ${stringIn(hook, 'path')}\n${stringIn(hook, 'manifest')}\n`,
    );
    const output = [stringIn(release, 'manifest'), ...hooks].join('');
    const { templates } = prepared.read(output);
    const manifests = (await prepared.postRendered(await withTemplateEnds(templates.manifests, output, prepared))).map(
      (manifest) => this.lookups.restore(manifest, prepared.request.namespace),
    );
    return { ...templates, manifests, json: result.stdout };
  }

  #run({ revision, crds = [], reused, round = 'first', isContrary = false, folder }: Trial): Promise<ProgramResult> {
    const { request, sandbox } = this.#prepared;
    const apis = withApis(this.#server.apis, [...definedApis(crds), ...this.#unserved]);
    const records =
      revision > 1 ? [madeUpRecord(request.name, request.namespace, revision - 1, reused?.[round] ?? {})] : [];
    // An upgrade that looks for a Secret mostly finds the one that the installation made.
    const guessesPresent = (ref: ObjectRef): boolean => (revision > 1 && sameKind(ref, SECRET)) !== isContrary;
    const picture = { server: { ...this.#server, apis }, records, lookups: this.lookups };
    return withLoopbackApi({ ...picture, answering: { round, guessesPresent } }, (kubeconfig) => {
      writeWithFolders(sandbox.scratch('kubeconfig'), kubeconfig);
      const flags = ['--dry-run=server', '--disable-openapi-validation', '--output=json', '--burst-limit=10000'];
      return this.#prepared.helm(
        ['upgrade', '--install', ...flags, `--kubeconfig=${sandbox.scratch('kubeconfig')}`],
        round,
        folder,
      );
    });
  }

  #doubtAbout({ stderr }: ProgramResult, { doubt }: Trial): string | undefined {
    if (stderr.includes('requires kubeVersion'))
      return this.#prepared.request.kubeVersion ? undefined : this.#server.assumed;
    // No value or object can mend a template that does not parse.
    if (stderr.includes('parse error at')) return undefined;
    if (doubt !== undefined) return doubt;
    const [unanswered] = this.lookups.unanswered;
    if (unanswered) return `its lookup of ${unanswered[0]} cannot be answered: ${unanswered[1]}`;
    if (stderr.includes('unable to get apiresource')) return this.#server.assumed;
    return this.#prepared.values.unknown?.reason;
  }
}
