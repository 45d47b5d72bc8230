import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import { shortened } from '../../../shared/value/text/wording.ts';
import { CannotRender } from '../../system/files/cannot-render.ts';
import { timeoutSeconds } from '../sandbox.ts';
import { removeFolder, temporaryFolder } from '../../system/leftovers.ts';
import { runProgram } from '../../system/run-program.ts';
import { keepArchive } from './chart-cache.ts';
import { patiently } from './rate-limit.ts';

/** The source answered, and has no such chart. The deployment would fail too. */
const NO_SUCH_CHART =
  /no chart (?:name|version) found|could not locate a version|improper constraint|:[\w.-]+: not found$/im;
const TOO_MANY_REQUESTS = /429 Too Many Requests|status code 429|toomanyrequests/i;
const LONGEST_MESSAGE = 500;

/** Helm with the runner's own logins and proxy, in a temporary folder. It only ever fetches, and runs no template. */
export class Downloader {
  readonly folder = temporaryFolder('fieldgate-fetch-');
  readonly #subject: string;

  /** `subject`: what is fetched, for messages. */
  constructor(subject: string) {
    this.#subject = subject;
  }

  async helm(...args: readonly string[]): Promise<{ stdout: string; stderr: string }> {
    const env = { ...process.env, HELM_NO_PLUGINS: '1', HELM_DEBUG: 'false', TMPDIR: this.folder };
    const result = await patiently(
      () => runProgram('helm', args, { cwd: this.folder, env, timeoutMs: timeoutSeconds() * 1000 }),
      (answer) => (answer && TOO_MANY_REQUESTS.test(answer.stdout + answer.stderr) ? 0 : undefined),
    );
    if (!result) throw new CannotRender('the chart needs helm, which is not installed');
    if (result.status === 0) return result;
    const output = result.exceeded ? `no answer within ${timeoutSeconds()} s` : result.stdout + result.stderr;
    const why = output.replace(/^Hang tight.*|(?<=\/\/)[^/\s]*@|\?[^\s"]+|^Error: /gm, '').replace(/\s+/g, ' ');
    const problem = `helm could not fetch ${this.#subject}: ${shortened(why.trim(), LONGEST_MESSAGE)}`;
    throw NO_SUCH_CHART.test(output) ? new ManifestError(problem) : new CannotRender(problem);
  }

  /** Pulls a chart, and keeps it in the cache. */
  async pull(...args: readonly string[]): Promise<{ archive: Buffer; output: string }> {
    const to = mkdtempSync(join(this.folder, 'pulled-'));
    const { stdout, stderr } = await this.helm('pull', `--destination=${to}`, ...args);
    const [name = ''] = readdirSync(to);
    const archive = readFileSync(join(to, name));
    await keepArchive(archive);
    return { archive, output: stdout + stderr };
  }

  remove(): void {
    removeFolder(this.folder);
  }
}
