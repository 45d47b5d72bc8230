import { isUtf8 } from 'node:buffer';
import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { keptIn } from '../../../shared/value/grouping.ts';
import type { Json } from '../../../shared/value/json.ts';
import { documentsIn, editYaml, type Keys } from '../../../shared/value/yaml/edit.ts';
import { filesContaining, gitOutput } from '../../system/git/repository.ts';

/** One document of a file. */
export interface Place {
  readonly file: string;
  readonly document: number;
  readonly value: Json;
}

/** An edit that may give a live value. Only a render can tell. */
export interface Proposal {
  readonly place: Place;
  readonly changes: readonly (readonly [at: Keys, value: Json | undefined])[];
}

export interface EditedFile {
  readonly file: string;
  readonly before: string;
  readonly after: string;
}

const MOST_BYTES = 2 ** 21;
const YAML_FILE = /(?:\.ya?ml|\.json|[/\\]Kustomization)$/i;
/** An edit would break the checksum of SOPS, or be undone by whatever made the file. */
const NOT_BY_HAND = /^\s*"?sops"?:|^#.*DO NOT EDIT/m;

/** The repository's files, with the edits that are kept so far. It writes nothing. */
export class Draft {
  readonly root: string;
  /** Those that git tracks, or would. */
  readonly files: ReadonlySet<string>;
  /** Those that may hold objects of Argo CD or Flux. */
  readonly declaringFiles: readonly string[];
  readonly texts = new Map<string, string>();
  readonly #originals = new Map<string, string>();
  readonly #places = new Map<string, Place[]>();

  private constructor(root: string, files: readonly string[], declaringFiles: readonly string[]) {
    this.root = root;
    this.files = new Set(files);
    this.declaringFiles = declaringFiles;
  }

  static async open(root: string): Promise<Draft> {
    const names = await gitOutput(root, ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
    const files = names.split('\0').map((name) => join(root, name));
    const declaring = await filesContaining(root, ['argoproj.io', 'toolkit.fluxcd.io']);
    return new Draft(
      root,
      files.filter((file) => YAML_FILE.test(file)),
      declaring,
    );
  }

  get edited(): EditedFile[] {
    return Array.from(this.texts, ([file, after]) => ({ file, before: this.#original(file), after }));
  }

  text(file: string): string {
    return this.texts.get(file) ?? this.#original(file);
  }

  places(file: string): Place[] {
    return keptIn(this.#places, file, () =>
      documentsIn(this.text(file)).map((value, document) => ({ file, document, value })),
    );
  }

  /** The file's text with the proposal, if it can take it. */
  textWith({ place: { file, document }, changes }: Proposal): string | undefined {
    const text = this.text(file);
    if (NOT_BY_HAND.test(text)) return undefined;
    const edited = changes.reduce<string | undefined>(
      (sofar, [at, value]) => sofar && editYaml(sofar, document, at, value),
      text,
    );
    return edited && edited !== text ? edited : undefined;
  }

  keep(file: string, text: string): void {
    this.texts.set(file, text);
    this.#places.delete(file);
  }

  /** Empty for what is never edited: a link, a huge file, and one in another encoding than UTF-8. */
  #original(file: string): string {
    return keptIn(this.#originals, file, () => {
      const stats = this.files.has(file) ? lstatSync(file, { throwIfNoEntry: false }) : undefined;
      if (!stats?.isFile() || stats.size > MOST_BYTES) return '';
      const bytes = readFileSync(file);
      return isUtf8(bytes) ? bytes.toString() : '';
    });
  }
}
