import { lstatSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isWithin } from '../files/path-pattern.ts';
import { gitOutput } from './repository.ts';

const LISTING = ['ls-files', '-z', '-t', '--others', '--modified', '--exclude=node_modules'];
const DATA = ['*.yaml', '*.yml', '*.json'];

/**
 * The names of the manifests that something has written on disk, whether git ignores them or not, and of the tracked data
 * that it has edited. A chart that a tool has unpacked is that tool's own.
 */
export async function madeManifests(root: string, isWanted: (name: string) => boolean): Promise<string[]> {
  const entries = (await gitOutput(root, [...LISTING, '--', ...DATA])).split('\0').filter(Boolean);
  const files = entries.map((entry) => ({ name: entry.slice(2), isNew: entry.startsWith('?') }));
  const charts = files.flatMap(({ name, isNew }) => (isNew && basename(name) === 'Chart.yaml' ? dirname(name) : []));
  return files
    .filter(({ name }) => isWanted(name) && !charts.some((chart) => isWithin(`${chart}/`, name)))
    .filter(({ name, isNew }) => !isNew || isManifest(join(root, name)))
    .map(({ name }) => name);
}

/** A kubeconfig has a version too, but no metadata. */
function isManifest(path: string): boolean {
  const text = lstatSync(path).isFile() ? readFileSync(path, 'latin1') : '';
  return /\bapiVersion\b/.test(text) && /\b(?:metadata|Kustomization)\b/.test(text);
}
