/** One Helm release on a real API server: forecast a change, upgrade with the real Helm, and compare. */
import { randomBytes } from 'node:crypto';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import type { Report } from '../../../shared/release/report/report.ts';
import { fieldgate, run, scratchFolder } from '../../support/cli.ts';
import { findTool, KubeApiServer, toolPath } from '../../support/kube-apiserver.ts';
import type { Files } from '../../support/origin.ts';
import { Repository } from '../../support/repository.ts';

export type HelmVersion = 3 | 4;
export const HELM_VERSIONS: HelmVersion[] = [3, 4];

const KINDS = 'configmaps,secrets,jobs,poddisruptionbudgets,customresourcedefinitions';

export const chartFile = (name = 'shop', version = '1.0.0', more = '') =>
  `apiVersion: v2\nname: ${name}\nversion: ${version}\n${more}`;

export function useKube() {
  let kube: KubeApiServer;
  beforeAll(async () => void (kube = await KubeApiServer.start()));
  afterAll(() => kube?.stop());
  return () => kube;
}

function helmFolder(version: HelmVersion) {
  if (version === 4) return join(findTool('helm'), '..');
  if (!process.env.FIELDGATE_HELM3_BIN) throw new Error('Set FIELDGATE_HELM3_BIN to the folder that holds Helm 3.');
  return process.env.FIELDGATE_HELM3_BIN;
}

export class HelmRelease {
  readonly namespace = `n${randomBytes(4).toString('hex')}`;
  readonly home = scratchFolder();
  readonly env: Record<string, string | undefined>;
  repository!: Repository;
  /** What follows the release's name on Helm's command line. */
  chart = ['chart'];
  /** Where `check` reads the cluster. */
  source = async () => ['--kubeconfig', this.kube.kubeconfig];
  readonly kube: KubeApiServer;

  constructor(kube: KubeApiServer, version: HelmVersion) {
    this.kube = kube;
    const homes = Object.fromEntries(['XDG_CACHE_HOME', 'XDG_CONFIG_HOME'].map((name) => [name, this.home]));
    const path = helmFolder(version) + delimiter + toolPath();
    this.env = { ...homes, PATH: path, KUBECONFIG: kube.kubeconfig, KUBECACHEDIR: join(this.home, 'kube') };
  }

  target = (source = 'paths: [chart]') =>
    `targets: [{${source}, deployer: helm, release: shop, namespace: ${this.namespace}}]\n`;

  async prepare(files: Files) {
    await this.kube.kubectl(['create', 'namespace', this.namespace]);
    this.repository = new Repository({ '.fieldgate.yaml': this.target(), 'chart/Chart.yaml': chartFile(), ...files });
    return this;
  }

  async install(files: Files, ...flags: string[]) {
    await this.prepare(files);
    expect(await this.upgrade(...flags)).toMatchObject({ status: 0 });
    return this;
  }

  given = (manifest: string) =>
    this.kube.kubectl(['apply', '--server-side', '-n', this.namespace, '-f', '-'], manifest);

  helm = (...args: string[]) => run('helm', args, { cwd: this.repository?.folder, env: this.env });

  upgrade = (...flags: string[]) =>
    this.helm('upgrade', '--install', 'shop', ...this.chart, '-n', this.namespace, ...flags);

  async forecast(files: Files = {}) {
    const { folder } = this.repository.commit(files);
    const args = ['check', '--base', 'main', ...(await this.source()), '-o', 'json'];
    const { status, stdout, stderr } = await fieldgate(args, { cwd: folder, env: this.env });
    if (status > 1) throw new Error(stderr);
    return { status, text: stdout + stderr, ...(JSON.parse(stdout) as Report) };
  }

  /** The upgrade works, and the forecast passed and named just what it did. Gives that. */
  async agrees(files: Files, ...flags: string[]) {
    const [report, before] = await Promise.all([this.forecast(files), this.#snapshot()]);
    expect(await this.upgrade(...flags)).toMatchObject({ status: 0 });
    const after = await this.#snapshot();
    const happened = Object.keys({ ...before, ...after })
      .filter((key) => before[key] !== after[key])
      .map((key) => `${!before[key] ? 'create' : after[key] ? 'update' : 'delete'} ${key}`)
      .sort();
    const named = report.objects.filter(({ outcome }) => outcome !== 'unchanged' && outcome !== 'skipped');
    expect(named.map(({ outcome, kind, name }) => `${outcome} ${kind} ${name}`).sort(), report.text).toEqual(happened);
    expect(report.objects.flatMap(({ drift }) => drift)).toEqual([]);
    expect(report.status, report.text).toBe(0);
    return { ...report, happened };
  }

  /** The upgrade fails, and the forecast blocked it for the same reason. */
  async fails(files: Files, reason: RegExp) {
    const { objects, text } = await this.forecast(files);
    expect((await this.upgrade('--timeout=20s')).stderr).toMatch(reason);
    const refusals = objects.filter(({ outcome }) => outcome === 'invalid').map((object) => object.reason);
    expect(refusals, text).toContainEqual(expect.stringMatching(reason));
  }

  async #snapshot(): Promise<Record<string, string>> {
    const { items } = JSON.parse(await this.kube.kubectl(['get', KINDS, '-n', this.namespace, '-o', 'json']));
    return Object.fromEntries(
      items
        .filter(({ type, metadata }: any) => type !== 'helm.sh/release.v1' && !metadata.deletionTimestamp)
        .filter(({ metadata }: any) => metadata.namespace || metadata.name.includes(this.namespace))
        .map(({ kind, metadata: { name, uid, labels, annotations }, data, spec }: any) => [
          `${kind} ${name}`,
          JSON.stringify({ uid, labels, annotations, data, spec }),
        ]),
    );
  }
}
