import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { checkAgainst } from '../../action/commands/check.ts';
import type { Selection } from '../../action/config/selection.ts';
import { discover } from '../../action/releases/discover.ts';
import { refOf } from '../../shared/apiserver/meta/object-ref.ts';
import type { Manifest } from '../../shared/release/manifest/manifest.ts';
import { scratchFolder } from './cli.ts';
import { type Files, gitIn, writeFiles } from './origin.ts';
import { sourcesOf, type World } from './world.ts';

export const configMap = (name: string, value = 'a') =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  key: ${value}\n`;

/** A git repository whose branch `main` holds the first files, with the branch `change` checked out. */
export class Repository {
  readonly folder = scratchFolder();
  readonly notes: string[] = [];

  constructor(files: Files, links: Record<string, string> = {}) {
    this.git('init', '--quiet', '--initial-branch=main');
    this.write(files).link(links).commit();
    this.git('checkout', '--quiet', '-b', 'change');
  }

  git(...args: string[]) {
    return gitIn(this.folder, ...args);
  }

  write(files: Files) {
    writeFiles(this.folder, files);
    return this;
  }

  link(links: Record<string, string>) {
    for (const [path, target] of Object.entries(links)) symlinkSync(target, join(this.folder, path));
    return this;
  }

  commit(files: Files = {}) {
    this.write(files).git('add', '--all');
    this.git('commit', '--quiet', '--allow-empty', '--message=Change');
    return this;
  }

  load(options: Partial<Selection> = {}) {
    return discover({ cwd: this.folder, paths: [], onNote: (note) => this.notes.push(note), ...options });
  }

  /** The report of a pull request's check against a cluster in memory. */
  async check(world: World, options: Partial<Selection> = {}) {
    const selection = { cwd: this.folder, paths: [], base: 'main', changedOnly: true, ...options };
    return (await checkAgainst(sourcesOf(world.source), selection)).report;
  }

  /** The manifests that `load` gives, each as `name file`, led by its cluster if that has a name. */
  async list(options: Partial<Selection> = {}) {
    const { clusters } = await this.load(options);
    const listed = (side: 'head' | 'base', part: 'manifests' | 'definitions', isUntouched = false) =>
      clusters
        .flatMap((releases) =>
          (releases[side] ?? [])
            .flatMap((release) => release[part] ?? [])
            .filter((manifest) => Boolean(manifest.isUntouched) === isUntouched)
            .map((manifest) => describe(manifest, releases.cluster)),
        )
        .sort();
    const untouched = [...listed('head', 'definitions'), ...listed('head', 'manifests', true)];
    return { head: listed('head', 'manifests'), base: listed('base', 'manifests'), untouched };
  }

  /** What differs from `main`, as a pull request's check loads it. */
  changes(options: Partial<Selection> = {}) {
    return this.list({ base: 'main', changedOnly: true, ...options });
  }
}

const describe = ({ object, file }: Manifest, cluster?: string) =>
  `${cluster ? `${cluster}: ` : ''}${refOf(object).name} ${file}`;
