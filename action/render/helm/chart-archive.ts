import { gunzipSync } from 'node:zlib';

/** Helm's own limit on an unpacked chart. */
const MOST_BYTES = 100 * 2 ** 20;
const BLOCK = 512;

/**
 * The files of a packaged chart, by their paths within it. A packaged subchart is a folder there, under the archive's
 * name. Undefined for an archive that is damaged or too large, or names a path outside itself.
 */
export function unpackChart(archive: Uint8Array, budget = { bytes: MOST_BYTES }): Map<string, Buffer> | undefined {
  const tar = gunzip(archive, budget.bytes);
  if (!tar) return undefined;
  budget.bytes -= tar.length;
  const files = new Map<string, Buffer>();
  for (const [name, content] of entriesOf(tar)) {
    const path = name.slice(name.indexOf('/') + 1);
    if (!content || path.split(/[/\\]/).some((part) => /^\.{0,2}$|^[a-z]:/i.test(part))) return undefined;
    if (!isSubchartArchive(path)) {
      files.set(path, content);
      continue;
    }
    const subchart = unpackChart(content, budget);
    if (!subchart) return undefined;
    for (const [inner, file] of subchart) files.set(`${folderFor(path)}/${inner}`, file);
  }
  return files;
}

/** The files of any `.tar.gz`, by their names in it. Undefined if it is damaged or too large, or holds a link. */
export function unpackArchive(archive: Uint8Array): Map<string, Buffer> | undefined {
  const tar = gunzip(archive, MOST_BYTES);
  if (!tar) return undefined;
  const files = new Map<string, Buffer>();
  for (const [name, content] of entriesOf(tar)) {
    if (!content) return undefined;
    files.set(name, content);
  }
  return files;
}

export function isSubchartArchive(path: string): boolean {
  return /(?:^|[/\\])charts[/\\][^/\\]+\.tgz$/.test(path);
}

export function folderFor(archive: string): string {
  return `${archive}-unpacked`;
}

function gunzip(archive: Uint8Array, maxOutputLength: number): Buffer | undefined {
  try {
    return gunzipSync(archive, { maxOutputLength });
  } catch {
    return undefined;
  }
}

/** The names and contents of a tar file. An entry of a sort that Helm does not write has no content. */
function* entriesOf(tar: Buffer): Generator<[string, Buffer | undefined]> {
  let longName: string | undefined;
  for (let at = 0; at + BLOCK <= tar.length && tar.subarray(at, at + BLOCK).some(Boolean); ) {
    const header = tar.subarray(at, at + BLOCK);
    const field = (start: number, length: number): string =>
      header.toString('utf8', start, start + length).split('\0')[0] ?? '';
    const size = /^ *[0-7]+ *$/.test(field(124, 12)) ? Number.parseInt(field(124, 12), 8) : Number.NaN;
    const content = tar.subarray(at + BLOCK, at + BLOCK + size);
    const type = Number.isNaN(size) ? 'unreadable' : field(156, 1) || '0';
    const name = longName ?? [field(345, 155), field(0, 100)].filter(Boolean).join('/');
    longName = undefined;
    if (type === 'x' && /^(?:\d+ (?:path|[acm]time)=.*\n)*$/.test(content.toString())) {
      longName = /^\d+ path=(.*)$/gm.exec(content.toString())?.[1];
    } else if (type !== '5' || size > 0) {
      yield [name, type === '0' ? content : undefined];
    }
    at += BLOCK * (1 + Math.ceil(size / BLOCK));
  }
}
