import { randomBytes } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { DataFolder } from './serve/data-folder.ts';
import { type LocalWorker, startLocalWorker } from './serve/local-worker.ts';

export interface ServeOptions {
  readonly port: number;
  readonly data: string;
  readonly https?: boolean;
  /** The one that the kubeconfig points at. */
  readonly cluster: string;
  /** The Worker's settings are taken from here. */
  readonly env: NodeJS.ProcessEnv;
  readonly onLog: (line: string) => void;
}

export interface Server extends LocalWorker {
  readonly data: string;
  /** The admin token, if none was given and one had to be made. */
  readonly madeToken?: string;
  readonly https?: { readonly kubeconfig: string; readonly certificate: string };
}

const SETTINGS = ['RATE_LIMIT', 'OIDC_ISSUER', 'OIDC_AUDIENCE', 'STALE_AFTER_SECONDS', 'AWAKE_OBJECTS'];
/** A Durable Object that is awake has three files open, and workerd dies if it cannot open a connection. */
const FILES_FOR_EACH_OBJECT = 5;
const AMPLE_FILES = 10_000;

/** Starts the real Worker on loopback. */
export async function serve({ port, data, https, cluster, env, onLog }: ServeOptions): Promise<Server> {
  const given = env.FIELDGATE_ADMIN_TOKEN?.trim();
  const token = given || randomBytes(24).toString('hex');
  const settings: Record<string, string> = { FIELDGATE_ADMIN_TOKEN: token, ...fileLimitSettings() };
  for (const name of SETTINGS.map((setting) => `FIELDGATE_${setting}`)) if (env[name]) settings[name] = env[name];

  const folder = new DataFolder(data);
  process.once('exit', () => folder.release());
  const script = fileURLToPath(new URL('worker.js', import.meta.url));
  const tls = https ? await folder.tls() : undefined;
  // A script may read the kubeconfig as soon as the port answers.
  if (https && port !== 0) folder.writeKubeconfig({ url: `https://127.0.0.1:${port}`, cluster, token });
  const worker = await startLocalWorker({
    script,
    port,
    data: folder.path,
    settings,
    onLog,
    tls,
  });
  folder.heldBy(worker.pid);
  const kubeconfig = https && folder.writeKubeconfig({ url: worker.url, cluster, token });
  return {
    ...worker,
    data: folder.path,
    ...(!given && { madeToken: token }),
    ...(kubeconfig && { https: { kubeconfig, certificate: folder.certificateFile } }),
  };
}

function fileLimitSettings(): Record<string, string> {
  const { userLimits } = process.report.getReport() as { userLimits?: { open_files?: { soft: number | string } } };
  const files = Number(userLimits?.open_files?.soft);
  return files < AMPLE_FILES ? { FIELDGATE_AWAKE_OBJECTS: String(Math.floor(files / FILES_FOR_EACH_OBJECT)) } : {};
}
