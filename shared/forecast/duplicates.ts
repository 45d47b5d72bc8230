import type { Manifest } from '../release/manifest/manifest.ts';
import type { Located, Warning } from '../release/report/report.ts';
import { listed } from '../value/text/wording.ts';
import type { ReleaseObject } from './rehearse/release-objects.ts';

const MOST_KEYS = 5;

export function duplicates({ twins }: ReleaseObject): Located<Warning>[] {
  if (!twins) return [];
  const { example, count } = twins;
  const place = example.file === undefined ? '' : `, also in ${placeOf(example)}`;
  const message = `This object is defined ${count + 1} times${place}. Kustomize refuses that; elsewhere the last to be applied wins.`;
  return [{ code: 'duplicate', path: [], message, fix: 'Keep one definition.' }];
}

function placeOf({ file, line }: Manifest): string {
  return line === undefined ? `${file}` : `${file}:${line}`;
}

export function repeatedKeys({ manifest: { repeatedKeys: keys = [] }, leavesGit }: ReleaseObject): Located<Warning>[] {
  const [first] = keys;
  if (!first || leavesGit) return [];
  const names = [...new Set(keys.map(({ key }) => key))];
  const isJoined = names.includes('kind') || names.includes('apiVersion');
  const lost = isJoined ? 'An object above this line is lost' : 'The earlier value is lost';
  return [
    {
      code: 'duplicate-key',
      path: [],
      line: first.line,
      message: `${lost}, because a map repeats ${listed(
        names.map((name) => `"${name}"`),
        MOST_KEYS,
      )}.`,
      fix: isJoined ? 'Put a line of --- between the objects.' : 'Keep one of each key.',
    },
  ];
}
