import { execFile } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Json, JsonObject } from '../../shared/value/json.ts';
import { parseStored, stringifyJson } from '../../shared/value/json-text.ts';
import { Daemon, freePort } from './daemon.ts';
import { findTool, toolPath } from './kube-tools.ts';

export interface KubeApiServerOptions {
  /** Runs kube-controller-manager with these controllers, such as `deployment`, `replicaset` and `namespace`. */
  readonly controllers?: readonly string[];
  /** Runs kube-scheduler. */
  readonly scheduler?: boolean;
  /** The folder that holds etcd and kube-apiserver, for a release other than that of FIELDGATE_KUBE_BIN. */
  readonly tools?: string;
  /** Turns on the plug-ins for webhooks and ServiceAccounts. */
  readonly admitsFully?: boolean;
  /** More flags for kube-apiserver. */
  readonly flags?: readonly string[];
}

export interface KubeRequest {
  /** A string is sent as it is, anything else as JSON. */
  readonly body?: Json;
  /** The default is JSON, or a server-side apply for a PATCH. */
  readonly contentType?: string;
  readonly headers?: Readonly<Record<string, string>>;
}

export interface KubeResponse {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly text: string;
  /** Empty unless the answer is JSON. */
  readonly body: JsonObject;
}

export interface ToolResult {
  readonly status: number;
  readonly stdout: string;
  readonly stderr: string;
}

const NEED_MORE_PARTS = 'ServiceAccount,MutatingAdmissionWebhook,ValidatingAdmissionWebhook';
const START_TIMEOUT_MS = 150_000;

/** A real kube-apiserver and etcd on loopback, with no nodes. Webhooks are off by default, since nothing would serve them. */
export class KubeApiServer {
  readonly url: string;
  readonly token = randomUUID();
  /** A scratch folder, removed by `stop`. */
  readonly folder = mkdtempSync(join(tmpdir(), 'fieldgate-kube-'));
  readonly kubeconfig = join(this.folder, 'kubeconfig');
  readonly caFile = join(this.folder, 'certs', 'apiserver.crt');
  /** For child processes: the tools are on PATH, and KUBECONFIG names this server. */
  readonly env: NodeJS.ProcessEnv = {
    ...process.env,
    PATH: toolPath(),
    KUBECONFIG: this.kubeconfig,
    KUBECACHEDIR: join(this.folder, 'cache'),
  };
  readonly #options: KubeApiServerOptions;
  readonly #etcdUrl: string;
  #agent: Agent | undefined;
  #etcd: Daemon | undefined;
  #apiServer: Daemon | undefined;
  #controllers: Daemon | undefined;
  #scheduler: Daemon | undefined;

  private constructor(options: KubeApiServerOptions, port: number, etcdPort: number) {
    this.#options = options;
    this.url = `https://127.0.0.1:${port}`;
    this.#etcdUrl = `http://127.0.0.1:${etcdPort}`;
  }

  static async start(options: KubeApiServerOptions = {}): Promise<KubeApiServer> {
    const [port, etcdPort, peerPort] = await Promise.all([freePort(), freePort(), freePort()]);
    const server = new KubeApiServer(options, port, etcdPort);
    try {
      server.#writeCredentials();
      server.#startEtcd(peerPort);
      await server.#startApiServer();
      server.#startControllers();
      if (options.scheduler) server.#startScheduler();
      return server;
    } catch (error) {
      await server.stop();
      throw error;
    }
  }

  async request(method: string, path: string, { body, contentType, headers }: KubeRequest = {}): Promise<KubeResponse> {
    this.#agent ??= new Agent({ keepAlive: true, ca: readFileSync(this.caFile) });
    const type = contentType ?? (method === 'PATCH' ? 'application/apply-patch+yaml' : 'application/json');
    const payload = body === undefined ? '' : typeof body === 'string' ? body : stringifyJson(body);
    const options = {
      method,
      agent: this.#agent,
      headers: {
        authorization: `Bearer ${this.token}`,
        'content-type': type,
        'content-length': Buffer.byteLength(payload),
        ...headers,
      },
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(this.url + path, options, resolve)
        .on('error', reject)
        .end(payload);
    });
    const answer = await text(response);
    const isJson = response.headers['content-type']?.startsWith('application/json') && answer !== '';
    return {
      status: response.statusCode ?? 0,
      headers: response.headers,
      text: answer,
      body: isJson ? parseStored(answer) : {},
    };
  }

  /** Runs kubectl, helm or kustomize against this server. A failure is a result, not an exception. */
  run(tool: string, args: readonly string[], input = ''): Promise<ToolResult> {
    return new Promise((resolve) => {
      const child = execFile(findTool(tool), args, { env: this.env, maxBuffer: Infinity }, (_, stdout, stderr) => {
        resolve({ status: child.exitCode ?? 1, stdout, stderr });
      });
      // A tool may exit without reading its input.
      child.stdin?.on('error', () => {}).end(input);
    });
  }

  /** Runs kubectl and gives its output, or throws if it fails. */
  async kubectl(args: readonly string[], input?: string): Promise<string> {
    const { status, stdout, stderr } = await this.run('kubectl', args, input);
    if (status !== 0) throw new Error(`kubectl ${args.join(' ')} failed: ${stderr}`);
    return stdout;
  }

  /** Kills the API server and starts it again on the same port and data. */
  async restart(whileDown?: () => Promise<void>): Promise<void> {
    await this.#apiServer?.stop();
    await whileDown?.();
    await this.#startApiServer();
  }

  async stop(): Promise<void> {
    this.#agent?.destroy();
    for (const daemon of [this.#scheduler, this.#controllers, this.#apiServer, this.#etcd]) await daemon?.stop();
    rmSync(this.folder, { recursive: true, force: true });
  }

  #writeCredentials(): void {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeFileSync(join(this.folder, 'signing.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
    writeFileSync(join(this.folder, 'tokens.csv'), `${this.token},admin,admin,system:masters\n`);
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'test',
      clusters: [{ name: 'test', cluster: { server: this.url, 'certificate-authority': this.caFile } }],
      users: [{ name: 'admin', user: { token: this.token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'admin', namespace: 'default' } }],
    };
    writeFileSync(this.kubeconfig, stringifyJson(config, 2), { mode: 0o600 });
  }

  #startEtcd(peerPort: number): void {
    const peerUrl = `http://127.0.0.1:${peerPort}`;
    const flags = [
      `--data-dir=${join(this.folder, 'etcd')}`,
      `--listen-client-urls=${this.#etcdUrl}`,
      `--advertise-client-urls=${this.#etcdUrl}`,
      `--listen-peer-urls=${peerUrl}`,
      `--initial-advertise-peer-urls=${peerUrl}`,
      `--initial-cluster=default=${peerUrl}`,
      '--unsafe-no-fsync',
    ];
    this.#etcd = new Daemon('etcd', flags, this.folder, this.#options.tools);
  }

  async #startApiServer(): Promise<void> {
    const signingKey = join(this.folder, 'signing.key');
    const flags = [
      `--etcd-servers=${this.#etcdUrl}`,
      `--cert-dir=${join(this.folder, 'certs')}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      `--secure-port=${new URL(this.url).port}`,
      '--endpoint-reconciler-type=none',
      `--token-auth-file=${join(this.folder, 'tokens.csv')}`,
      '--authorization-mode=RBAC',
      '--allow-privileged',
      `--service-account-issuer=${this.url}`,
      `--service-account-key-file=${signingKey}`,
      `--service-account-signing-key-file=${signingKey}`,
      '--service-cluster-ip-range=10.96.0.0/16',
      // An APIService is then reached through endpoints, of which there are none, and not by its cluster IP.
      '--enable-aggregator-routing',
      ...(this.#options.admitsFully ? [] : [`--disable-admission-plugins=${NEED_MORE_PARTS}`]),
      ...(this.#options.flags ?? []),
    ];
    const daemon = new Daemon('kube-apiserver', flags, this.folder, this.#options.tools);
    this.#apiServer = daemon;
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!(await this.#isReady())) {
      for (const each of [this.#etcd, daemon]) if (each?.running === false) throw each.failure('exited');
      if (Date.now() > deadline) throw daemon.failure('did not become ready');
      await sleep(200);
    }
  }

  async #isReady(): Promise<boolean> {
    try {
      for (const path of ['/readyz', '/api/v1/namespaces/default']) {
        if ((await this.request('GET', path)).status !== 200) return false;
      }
      return true;
    } catch {
      // The certificate may have been read while it was being written.
      this.#agent = undefined;
      return false;
    }
  }

  /** It tries a waiting Pod again within a second, so that a test soon knows the outcome. */
  #startScheduler(): void {
    const file = join(this.folder, 'scheduler.json');
    const config = {
      apiVersion: 'kubescheduler.config.k8s.io/v1',
      kind: 'KubeSchedulerConfiguration',
      clientConnection: { kubeconfig: this.kubeconfig, qps: 500 },
      leaderElection: { leaderElect: false },
      podMaxBackoffSeconds: 1,
    };
    writeFileSync(file, stringifyJson(config));
    this.#scheduler = new Daemon('kube-scheduler', [`--config=${file}`, '--secure-port=0'], this.folder);
  }

  #startControllers(): void {
    const { controllers } = this.#options;
    if (!controllers) return;
    const flags = [
      `--kubeconfig=${this.kubeconfig}`,
      '--secure-port=0',
      '--leader-elect=false',
      '--kube-api-qps=500',
      `--controllers=${controllers.join(',')}`,
    ];
    this.#controllers = new Daemon('kube-controller-manager', flags, this.folder);
  }
}
