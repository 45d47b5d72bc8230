import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CannotRun } from '../../system/cannot-run.ts';
import { removeFolder, temporaryFolder } from '../../system/leftovers.ts';

/** `kubectl proxy` on a Unix socket in a folder that only this user can enter. kubectl does the logging in. */
export interface KubectlProxy {
  readonly socketPath: string;
  /** Set once kubectl has exited. */
  readonly failure: CannotRun | undefined;
  close(): void;
}

/** What the proxy lets through. `services` is a POST to a Service, and nothing else. */
const FILTERS = {
  read: ['--reject-methods=^(POST|PUT|DELETE|PATCH)$'],
  write: ['--reject-methods=^(POST|PUT|DELETE)$'],
  services: [
    '--reject-methods=^(GET|PUT|DELETE|PATCH)$',
    '--accept-paths=^/api/v1/namespaces/[^/]+/services/[^/]+/proxy/',
  ],
};
export type Access = keyof typeof FILTERS;

/**
 * The background job waits for our end of its standard input to close, which happens however this process ends,
 * so no proxy outlives it. Without a current context, kubectl would fall back on localhost:8080.
 */
const SUPERVISOR = `
folder=$1; kubeconfig=$2; shift 2
exec 3<&0
(trap '' HUP INT TERM; read -r _ <&3; kill $$; rm -rf "$folder") >/dev/null 2>&1 &
kubectl "$kubeconfig" config current-context >/dev/null </dev/null || exit
exec kubectl "$kubeconfig" "$@" </dev/null 3<&-`;

const COMMAND_NOT_FOUND = 127;
const STDERR_KEPT = 2000;

/** Without a `kubeconfig`, kubectl finds its own. */
export async function startKubectlProxy(kubeconfig: string | undefined, access: Access): Promise<KubectlProxy> {
  if (process.platform === 'win32') {
    throw new CannotRun('--kubeconfig needs Unix sockets: run under WSL, or use a dump made with kubectl get');
  }
  if (kubeconfig !== undefined && !existsSync(kubeconfig)) throw new CannotRun(`${kubeconfig}: no such kubeconfig`);
  const folder = temporaryFolder('fieldgate-');
  const socketPath = join(folder, 'kube');
  const args = ['proxy', `--unix-socket=${socketPath}`, '--append-server-path', ...FILTERS[access]];
  const child = spawn('/bin/sh', ['-c', SUPERVISOR, 'sh', folder, `--kubeconfig=${kubeconfig ?? ''}`, ...args]);
  let stderr = '';
  let failure: CannotRun | undefined;
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-STDERR_KEPT);
  });

  await new Promise<void>((ready, fail) => {
    // Its first output says that it is serving.
    child.stdout.on('data', () => ready());
    child.on('error', (error) => fail(new CannotRun(`cannot run kubectl: ${error.message}`)));
    child.on('close', (status) => {
      child.stdin.destroy();
      removeFolder(folder);
      failure = new CannotRun(
        status === COMMAND_NOT_FOUND
          ? '--kubeconfig needs kubectl, which is not on PATH'
          : `kubectl stopped on ${kubeconfig ?? 'its default kubeconfig'}: ${stderr.trim().split('\n').at(-1) || 'it gave no reason'}`,
      );
      fail(failure);
    });
  });
  return {
    socketPath,
    get failure() {
      return failure;
    },
    close: () => child.stdin.destroy(),
  };
}
