import { appendFileSync, existsSync, realpathSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { temporaryFolder } from '../system/leftovers.ts';

/** One file takes all the folders, since git follows only ten includes. */
let settingsFile: string | undefined;

/**
 * Lets this process's git commands use a folder that another user owns, as the checkout of a container job. Older
 * releases of git take `safe.directory` only from a global file, so this is one that includes the user's own.
 */
export function trustFolder(folder: string): void {
  appendFileSync((settingsFile ??= newSettingsFile()), `directory = ${quoted(realpathSync(folder))}\n`);
}

function newSettingsFile(): string {
  const { env } = process;
  const home = env.HOME || homedir();
  const own = env.GIT_CONFIG_GLOBAL
    ? [env.GIT_CONFIG_GLOBAL]
    : [join(env.XDG_CONFIG_HOME || join(home, '.config'), 'git', 'config'), join(home, '.gitconfig')];
  const lines = [
    '[include]',
    ...own.filter((file) => existsSync(file)).map((file) => `path = ${quoted(file)}`),
    '[safe]',
  ];
  const scratch = temporaryFolder('fieldgate-git-', env.RUNNER_TEMP || undefined);
  env.GIT_CONFIG_GLOBAL = join(scratch, 'config');
  writeFileSync(env.GIT_CONFIG_GLOBAL, `${lines.join('\n')}\n`);
  return env.GIT_CONFIG_GLOBAL;
}

function quoted(path: string): string {
  return `"${path.replaceAll('\\', '/').replaceAll('"', '\\"').replaceAll('\n', '\\n')}"`;
}
