export interface RepeatedKey {
  readonly key: string;
  /** As the API server spells it: `spec.containers[0].name`. */
  readonly path: string;
  readonly line: number;
}

/** The API server reports no more than this many. */
const MOST_REPORTED = 100;

type Open = { keys: Set<string>; key: string } | { index: number };

/** The keys that valid JSON text repeats within one map, which `JSON.parse` passes over in silence. */
export function repeatedKeys(json: string): RepeatedKey[] {
  const found: RepeatedKey[] = [];
  const open: Open[] = [];
  let line = 1;
  let keyIsNext = false;
  for (let at = 0; at < json.length && found.length < MOST_REPORTED; at += 1) {
    const character = json[at];
    const innermost = open.at(-1);
    if (character === '"') {
      const start = at;
      for (at += 1; json[at] !== '"'; at += 1) if (json[at] === '\\') at += 1;
      if (!keyIsNext || !innermost || !('keys' in innermost)) continue;
      const spelled = json.slice(start + 1, at);
      const key = spelled.includes('\\') ? (JSON.parse(`"${spelled}"`) as string) : spelled;
      innermost.key = key;
      if (innermost.keys.has(key)) found.push({ key, path: pathOf(open), line });
      innermost.keys.add(key);
      keyIsNext = false;
    } else if (character === '{' || character === ',') {
      if (character === '{') open.push({ keys: new Set(), key: '' });
      else if (innermost && 'index' in innermost) innermost.index += 1;
      keyIsNext = true;
    } else if (character === '[') open.push({ index: 0 });
    else if (character === '}' || character === ']') open.pop();
    else if (character === '\n') line += 1;
  }
  return found;
}

function pathOf(open: readonly Open[]): string {
  const steps = open.map((level) => ('index' in level ? `[${level.index}]` : `.${level.key}`));
  return steps.join('').replace(/^\./, '');
}
