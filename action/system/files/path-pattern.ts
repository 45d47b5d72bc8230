import picomatch from 'picomatch';
import { dirname, join, parse, relative, resolve, sep } from 'node:path';

/** A file, a folder or a glob, as a user wrote it. */
export interface PathPattern {
  readonly written: string;
  /** Absolute: the path itself, or the folder in which a glob's wildcards start. */
  readonly root: string;
  /** Absent for a plain path. Tells whether an absolute path below `root` fits the wildcards. */
  readonly glob?: (path: string) => boolean;
}

export function pathPattern(folder: string, written: string): PathPattern {
  const scanned = /[*?[{]/.test(written) ? picomatch.scan(written, { unescape: true, nonegate: true }) : undefined;
  if (!scanned?.isGlob) return plainPath(folder, written);
  const root = resolve(folder, scanned.prefix + scanned.base);
  const fits = picomatch(scanned.glob.replace(/\/$/, ''), { dot: true, nonegate: true });
  return { written, root, glob: (path) => fits(slashedPath(root, path)) };
}

export function plainPath(folder: string, written: string): PathPattern {
  return { written, root: resolve(folder, written) };
}

/** Patterns, indexed so that a question costs the same however many there are. */
export class PathSet {
  readonly patterns: readonly PathPattern[];
  readonly #byRoot = new Map<string, PathPattern[]>();

  constructor(patterns: readonly PathPattern[]) {
    this.patterns = patterns;
    for (const pattern of patterns) this.#byRoot.set(pattern.root, [...this.#at(pattern.root), pattern]);
  }

  /** The patterns that fit this path or a folder above it, the nearest first. */
  covering(path: string): PathPattern[] {
    if (this.patterns.length === 0) return [];
    return ancestry(parse(path).root, path)
      .reverse()
      .flatMap((root) => this.#at(root))
      .filter(({ root, glob }) => !glob || ancestry(root, path).slice(1).some(glob));
  }

  covers(path: string): boolean {
    return this.covering(path).length > 0;
  }

  /** Whether a pattern is this very path, without wildcards. */
  names(path: string): boolean {
    return this.#at(path).some(({ glob }) => !glob);
  }

  #at(root: string): PathPattern[] {
    return this.#byRoot.get(root) ?? [];
  }
}

export function isWithin(folder: string, path: string): boolean {
  return (
    path.startsWith(folder) && (path.length === folder.length || path[folder.length] === sep || folder.endsWith(sep))
  );
}

/** The way from a folder to a path, as git and manifests spell it on every system. */
export function slashedPath(folder: string, path: string): string {
  return relative(folder, path).replaceAll(sep, '/');
}

/** On a disk, `..` stops at the top. In a sandbox it would lead out. */
export function goesAboveTop(folder: string, path: string): boolean {
  return join(folder.slice(parse(folder).root.length), path).split(sep)[0] === '..';
}

/** From `top` down to `path`, both included. Only `path` if it is not within `top`. */
export function ancestry(top: string, path: string): string[] {
  const paths = [path];
  for (let at = path; at !== top && isWithin(top, at); ) paths.push((at = dirname(at)));
  return paths.reverse();
}
