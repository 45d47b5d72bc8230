import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join, relative, sep } from 'node:path';
import { decodeText } from '../../../shared/value/text/decode.ts';
import { slashedPath } from '../../system/files/path-pattern.ts';
import { writeWithFolders } from '../sandbox.ts';
import { folderFor, isSubchartArchive, packChart, unpackChart } from './chart-archive.ts';

export interface Template {
  /** Its path in the copy. */
  readonly path: string;
  readonly text: string;
}

/** The only references that Helm resolves without reading a file or a URL. */
const LOCAL_REFERENCE = /^#|^https?:\/\/json-schema\.org\/(?:draft[-/][\d-]+\/)?schema#?$/;

/** A chart in a sandbox, seen with its packaged subcharts opened. */
export class ChartCopy {
  readonly #files = new Map<string, Buffer>();
  #hasSealedArchive = false;

  private constructor(readonly folder: string) {}

  static async of(folder: string): Promise<ChartCopy> {
    const copy = new ChartCopy(folder);
    await copy.#scan(folder);
    return copy;
  }

  /** By slashed paths from the chart's top. */
  files(): Map<string, Buffer> {
    return new Map([...this.#files].map(([path, content]) => [slashedPath(this.folder, path), content]));
  }

  templates(): Template[] {
    return [...this.#files]
      .filter(([path]) => this.#isTemplate(path))
      .map(([path, content]) => ({ path, text: content.toString() }));
  }

  /** Helm fetches whatever a schema of values refers to, a local file included. */
  hasOutwardSchema(): boolean {
    const schemas = [...this.#files].filter(([path]) => basename(path) === 'values.schema.json');
    return this.#hasSealedArchive || schemas.some(([, content]) => refersOutward(decodeText(content) ?? ''));
  }

  /** Its templates and values: all that `tpl` may be given. */
  texts(): string[] {
    const isText = (path: string): boolean =>
      this.#isTemplate(path) || /(?:^|[/\\])values[^/\\]*\.yaml$|\.tpl$/.test(path);
    return [...this.#files].flatMap(([path, content]) => (isText(path) ? content.toString() : []));
  }

  hasCrds(): boolean {
    return [...this.#files.keys()].some((path) => relative(this.folder, path).split(sep).includes('crds'));
  }

  /** Writes another copy, with its templates replaced, packaged ones included. */
  rewrite(to: string, rewritten: (template: string) => string): string {
    for (const [path, content] of this.#files)
      writeWithFolders(
        join(to, relative(this.folder, path)),
        this.#isTemplate(path) ? rewritten(content.toString()) : content,
      );
    return to;
  }

  #isTemplate(path: string): boolean {
    return relative(this.folder, path).split(sep).includes('templates');
  }

  async #scan(folder: string): Promise<void> {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) await this.#scan(path);
      else if (isSubchartArchive(slashedPath(this.folder, path))) await this.#open(path);
      else this.#files.set(path, readFileSync(path));
    }
  }

  async #open(archive: string): Promise<void> {
    const bytes = readFileSync(archive);
    const files = await unpackChart(bytes);
    if (!files) {
      this.#hasSealedArchive = true;
      this.#files.set(archive, bytes);
      return;
    }
    for (const [path, content] of files) this.#files.set(join(folderFor(archive), path), content);
    // Two readers of tar can disagree on an odd archive, so Helm gets only the files that were seen here.
    writeFileSync(archive, await packChart(files));
  }
}

function refersOutward(schema: string): boolean {
  let isOutward = false;
  try {
    JSON.parse(schema, (key, value: unknown) => {
      isOutward ||= /^\$(?:\w*ref|schema)$/i.test(key) && typeof value === 'string' && !LOCAL_REFERENCE.test(value);
      return value;
    });
    return isOutward;
  } catch {
    // Helm is left to report a broken schema, unless it could hold a reference that only Helm can read.
    return /\$|\\u/.test(schema);
  }
}
