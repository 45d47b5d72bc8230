import type { Format } from '../../validation/formats.ts';

interface Unit {
  readonly least: number;
  readonly most: number;
  /** Names for the values from `least` on. */
  readonly names?: readonly string[];
}

const UNITS: readonly Unit[] = [
  { least: 0, most: 59 },
  { least: 0, most: 23 },
  { least: 1, most: 31 },
  { least: 1, most: 12, names: 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ') },
  { least: 0, most: 6, names: 'sun mon tue wed thu fri sat'.split(' ') },
];
const DESCRIPTOR =
  /^@(?:yearly|annually|monthly|weekly|daily|midnight|hourly|every [+-]?(?:0|(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[nuµμm]?s|m|h))+))$/;

const numberIn = (text: string): number => (/^\+?\d+$/.test(text) ? Number(text) : Number.NaN);

function isRange(range: string, { least, most, names = [] }: Unit): boolean {
  const [span = '', step = '1', ...extra] = range.split('/');
  if (extra.length > 0 || !(numberIn(step) > 0)) return false;
  const ends = span.split('-');
  if (ends[0] === '*' || ends[0] === '?') return true;
  const valueOf = (end: string): number => (names.includes(end) ? least + names.indexOf(end) : numberIn(end));
  const [from = Number.NaN, to = from] = ends.map((end) => valueOf(end.toLowerCase()));
  return ends.length <= 2 && least <= from && from <= to && to <= most;
}

export const cronSchedule: Format = (text) => {
  if (text.includes('TZ')) return 'cannot use TZ or CRON_TZ in schedule, use timeZone field instead';
  if (text.startsWith('@')) return DESCRIPTOR.test(text) ? undefined : 'unrecognized descriptor';
  const fields = text.trim().split(/\s+/);
  if (fields.length !== UNITS.length) return `expected exactly 5 fields, found ${fields.length}`;
  const wrong = UNITS.findIndex(
    (unit, index) => !fields[index]?.split(',').every((range) => range === '' || isRange(range, unit)),
  );
  return wrong < 0
    ? undefined
    : `field ${wrong + 1} is not a list of values and ranges from ${UNITS[wrong]?.least} to ${UNITS[wrong]?.most}`;
};

/** Abbreviations that JavaScript keeps for Java's sake, and that the IANA database does not have. */
const JAVA_ZONE =
  /^(?:ACT|AET|AGT|ART|AST|BET|BST|CAT|CNT|CST|CTT|EAT|ECT|IET|IST|JST|MIT|NET|NST|PLT|PNT|PRT|PST|SST|VST|SystemV\/.*)$/;

export const timeZone: Format = (name) => {
  const unknown = 'must be a time zone of the IANA database, such as Europe/Paris';
  // JavaScript also takes offsets and any letter case; the server does not.
  if (!/^[A-Z][\w+-]*(?:\/[A-Z][\w+-]*)*$/.test(name) || JAVA_ZONE.test(name)) return unknown;
  try {
    const known = new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone;
    return known !== name && known.toLowerCase() === name.toLowerCase() ? unknown : undefined;
  } catch {
    return unknown;
  }
};
