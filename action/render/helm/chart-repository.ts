import { readFileSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type JsonObject, objectsIn, stringIn } from '../../../shared/value/json.ts';
import { parseJson, stringifyJson } from '../../../shared/value/json-text.ts';
import { parseYamlValue } from '../../../shared/value/yaml/read.ts';
import { runProgram } from '../../system/run-program.ts';
import { EXACT_VERSION } from './chart.ts';
import { cachedArchive } from './chart-cache.ts';
import type { Downloader } from './downloader.ts';

/** The name under which Helm is told of the repository. */
const ALIAS = 'source';
const INDEX = `${ALIAS}-index.yaml`;

/** Those that `helm repo add` has stored on the runner, with their logins. */
export async function runnersRepositories(): Promise<JsonObject[]> {
  const path = (await runProgram('helm', ['env', 'HELM_REPOSITORY_CONFIG']))?.stdout.trim() ?? '';
  return readFile(path, 'utf8')
    .then((text) => objectsIn(parseYamlValue(text), 'repositories'))
    .catch(() => []);
}

/** A chart repository, as one download sees it. */
export class ChartRepository {
  readonly #downloader: Downloader;
  readonly #flags: readonly string[];

  constructor(url: string, known: readonly JsonObject[], downloader: Downloader) {
    const isSame = (entry: JsonObject): boolean => stringIn(entry, 'url')?.replace(/\/+$/, '') === url;
    // The login must not follow an archive to another host.
    const entry = { ...known.find(isSame), name: ALIAS, url, pass_credentials_all: false };
    const config = join(downloader.folder, 'repositories.yaml');
    writeFileSync(config, stringifyJson({ repositories: [entry] }));
    this.#downloader = downloader;
    this.#flags = [`--repository-config=${config}`, `--repository-cache=${downloader.folder}`];
  }

  async index(): Promise<Buffer> {
    const { folder } = this.#downloader;
    // Helm 3 may tell of a failure and still exit with 0. The pull then says that there is no index.
    await this.#downloader.helm('repo', 'update', ...this.#flags);
    return readFile(join(folder, INDEX)).catch(() => Buffer.alloc(0));
  }

  async archive(name: string, wanted: string, index: Buffer): Promise<Buffer> {
    const path = join(this.#downloader.folder, INDEX);
    writeFileSync(path, index);
    const version = EXACT_VERSION.test(wanted) ? wanted : await this.#newest(name, wanted);
    const cached = await cachedArchive(digestIn(readFileSync(path, 'utf8'), name, version));
    if (cached) return cached;
    return (await this.#downloader.pull(`--version=${wanted}`, ...this.#flags, `${ALIAS}/${name}`)).archive;
  }

  async #newest(name: string, range: string): Promise<string | undefined> {
    const search = ['search', 'repo', '--output=json', `--version=${range}`, ...this.#flags, `${ALIAS}/${name}`];
    const found = objectsIn(parseJson((await this.#downloader.helm(...search)).stdout));
    return stringIn(
      found.find((entry) => entry.name === `${ALIAS}/${name}`),
      'version',
    );
  }
}

/** An index can take seconds to parse, so this reads only the layout that Helm writes. A miss costs a download. */
function digestIn(index: string, name: string, version: string | undefined): string | undefined {
  const start = index.indexOf(`\n  ${name}:\n`);
  if (start < 0) return undefined;
  const [section = ''] = index.slice(start + name.length + 4).split(/\n(?! {2}[ -]|\n)/, 1);
  const field = (entry: string, key: string): string | undefined =>
    new RegExp(`^ {4}${key}: "?([^"\\n]*)"?$`, 'm').exec(`    ${entry}`)?.[1];
  const entry = section.split('\n  - ').find((each) => version !== undefined && field(each, 'version') === version);
  return entry && `sha256:${field(entry, 'digest')}`;
}
