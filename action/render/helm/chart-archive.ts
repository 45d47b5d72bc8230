import { gunzipSync, gzipSync } from 'node:zlib';
import { packTar, unpackTar } from 'modern-tar';

/** Helm's own limit on an unpacked chart. */
const MOST_BYTES = 100 * 2 ** 20;

type Files = Map<string, Buffer>;

/**
 * The files of a packaged chart, by their paths within it. A packaged subchart is a folder there, under the archive's
 * name. Undefined for an archive that is damaged or too large, holds a link, or names a path outside itself.
 */
export async function unpackChart(archive: Uint8Array, budget = { bytes: MOST_BYTES }): Promise<Files | undefined> {
  const entries = await unpackArchive(archive, budget);
  if (!entries) return undefined;
  const files: Files = new Map();
  for (const [name, content] of entries) {
    // As in Helm, a backslash anywhere makes that the separator.
    const path = name.slice(name.indexOf(name.includes('\\') ? '\\' : '/') + 1).replaceAll('\\', '/');
    if (path.split('/').some((part) => /^\.{0,2}$|^[a-z]:/i.test(part))) return undefined;
    if (!isSubchartArchive(path)) {
      files.set(path, content);
      continue;
    }
    const subchart = await unpackChart(content, budget);
    if (!subchart) return undefined;
    for (const [inner, file] of subchart) files.set(`${folderFor(path)}/${inner}`, file);
  }
  return files;
}

/** The files of any `.tar.gz`, by their names in it. Undefined if it is damaged or too large, or holds a link. */
export async function unpackArchive(archive: Uint8Array, budget = { bytes: MOST_BYTES }): Promise<Files | undefined> {
  try {
    const tar = gunzipSync(archive, { maxOutputLength: budget.bytes });
    budget.bytes -= tar.length;
    const entries = (await unpackTar(tar, { strict: true })).filter(({ header }) => header.type !== 'directory');
    if (entries.some(({ header }) => header.type !== 'file')) return undefined;
    return new Map(entries.map(({ header, data }) => [header.name, Buffer.from(data ?? [])]));
  } catch {
    return undefined;
  }
}

/** An archive that holds these files of a chart, and nothing else. */
export async function packChart(files: Files): Promise<Buffer> {
  const entries = Array.from(files, ([path, body]) => ({ header: { name: `chart/${path}`, size: body.length }, body }));
  return gzipSync(await packTar(entries), { level: 0 });
}

/** `path` is from the chart's top. Any other archive is a file that templates may read. */
export function isSubchartArchive(path: string): boolean {
  return /^(?:charts\/[^/]+\/)*charts\/[^/]+\.tgz$/.test(path);
}

export function folderFor(archive: string): string {
  return `${archive}-unpacked`;
}
