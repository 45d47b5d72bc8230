import { type ParsedStep, type Path, parseStep } from '../fields/path.ts';
import { equal, getIn, type Json } from '../value/json.ts';
import type { Located } from '../value/yaml-read.ts';

/** The line of the field at `path` below `root`, or of its nearest ancestor that the text has. */
export function lineOfField(located: Located, root: Json | undefined, path: Path): number | undefined {
  let line: number | undefined;
  let current = root;
  for (const step of path) {
    const member = memberOf(current, parseStep(step));
    const found = located.lineOf(current, member);
    if (found === undefined) break;
    line = found;
    current = memberValue(current, member);
  }
  return line;
}

export function memberValue(container: Json | undefined, member: string | number): Json | undefined {
  if (typeof member === 'string') return getIn(container, member);
  return Array.isArray(container) ? container[member] : undefined;
}

function memberOf(container: Json | undefined, step: ParsedStep): string | number {
  if (step.type === 'field') return step.name;
  if (step.type === 'index') return step.index;
  const items = Array.isArray(container) ? container : [];
  if (step.type === 'value') return items.findIndex((item) => equal(item, step.value));
  const key = Object.entries(step.key);
  const exact = items.findIndex((item) => key.every(([name, value]) => equal(getIn(item, name), value)));
  if (exact >= 0) return exact;
  // Part of a key can be a default that the file leaves out, such as a port's protocol.
  return items.findIndex(
    (item) =>
      key.some(([name]) => getIn(item, name) !== undefined) &&
      key.every(([name, value]) => equal(getIn(item, name) ?? value, value)),
  );
}
