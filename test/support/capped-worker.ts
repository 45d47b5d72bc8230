import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { COMPATIBILITY_DATE, DURABLE_OBJECTS } from '../../action/commands/serve/local-worker.ts';
import { built } from './cli.ts';
import { ADMIN_TOKEN, TestWorker } from './worker.ts';

const classes = Object.entries(DURABLE_OBJECTS);
const CONFIG = `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  v8Flags = ["--max-old-space-size=128"],
  sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "fieldgate")],
  services = [
    (name = "disk", disk = (path = "data", writable = true)),
    (name = "fieldgate", worker = (
      modules = [(name = "worker.js", esModule = embed "worker.js")],
      compatibilityDate = "${COMPATIBILITY_DATE}",
      durableObjectStorage = (localDisk = "disk"),
      durableObjectNamespaces = [${classes.map(([, name]) => `(className = "${name}", uniqueKey = "${name}", enableSql = true)`).join()}],
      bindings = [
        ${classes.map(([binding, name]) => `(name = "${binding}", durableObjectNamespace = "${name}")`).join()},
        (name = "FIELDGATE_ADMIN_TOKEN", text = "${ADMIN_TOKEN}")
      ]
    ))
  ]
);`;

/** The Worker with Cloudflare's 128 MB, past which workerd dies. Miniflare cannot set that, so this is workerd alone. */
export class CappedWorker extends TestWorker {
  #workerd: ChildProcess | undefined;

  get isAlive() {
    return this.#workerd?.exitCode === null && this.#workerd.signalCode === null;
  }

  override async start() {
    this.data = mkdtempSync(join(tmpdir(), 'fieldgate-capped-'));
    mkdirSync(join(this.data, 'data'));
    copyFileSync(built('worker.js'), join(this.data, 'worker.js'));
    writeFileSync(join(this.data, 'config.capnp'), CONFIG);
    const program = createRequire(import.meta.url)('workerd').default;
    const workerd = spawn(program, ['serve', 'config.capnp', '--control-fd=3'], {
      cwd: this.data,
      stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
    });
    this.#workerd = workerd;
    createInterface({ input: workerd.stderr! }).on('line', (line) => this.logs.push(line));
    const [listening] = await once(createInterface({ input: workerd.stdio[3] as Readable }), 'line');
    this.url = `http://127.0.0.1:${JSON.parse(listening).port}`;
    return this;
  }

  override async stop() {
    if (this.isAlive && this.#workerd!.kill('SIGKILL')) await once(this.#workerd!, 'exit');
    rmSync(this.data, { recursive: true, force: true });
  }
}
