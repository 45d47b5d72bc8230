import { widget, widgetDefinition } from './api.ts';

// Small input that asks for much memory or time.

export const many = <T>(length: number, make: (index: number) => T) =>
  Array.from({ length }, (_, index) => make(index));

export const SLOW_PATTERN = `${'(a?){1000}'.repeat(5)}b`;

/** A Widget in YAML whose aliases multiply a list by ten at each level. */
export function aliased(name: string, levels: number, padding = 0) {
  const level = (index: number) => `  a${index + 1}: &a${index + 1} [${many(10, () => `*a${index}`).join()}]\n`;
  const head = `apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: ${name}, namespace: default}\n`;
  return `${head}spec: # ${'-'.repeat(padding)}\n  a0: &a0 [${many(10, () => '{}').join()}]\n${many(levels, level).join('')}`;
}

/** The schema of a map whose defaults multiply by thirty at each level. */
export function nestedDefaults(levels: number): object {
  const n = levels
    ? { type: 'array', default: many(30, () => ({})), items: nestedDefaults(levels - 1) }
    : { type: 'string', default: 'x' };
  return { type: 'object', properties: { n } };
}

/** A List of a CRD whose `spec` has that schema, and of an object for each of `specs`. */
export function withSchema(spec: object, specs: unknown[]) {
  const objects = specs.map((each, index) => widget(`w${index}`, { spec: each }));
  const items = [widgetDefinition({ type: 'object', properties: { spec } }), ...objects];
  return { apiVersion: 'v1', kind: 'List', items };
}
