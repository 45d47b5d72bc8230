const RFC_3339 = /^(\d{4}-\d\d-\d\d)T(\d\d?):([0-5]\d:[0-5]\d)(?:[.,](\d+))?(?:Z|([+-])([01]\d|2[0-4]):([0-5]\d|60))$/;
/** A time that needs no work. Whether there is a 29 February takes a look at the year. */
const CANONICAL =
  /^[1-9]\d{3}-(?!02-29|02-30|(?:0[2469]|11)-31)(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\dZ$/;
const GO_ZERO_TIME = '0001-01-01T00:00:00';

/** A time as the server writes it, in UTC. Null for Go's zero time, and undefined if the text is no time. */
export function canonicalTime(text: string, precision: 'seconds' | 'microseconds'): string | null | undefined {
  if (precision === 'seconds' && CANONICAL.test(text)) return text;
  const match = RFC_3339.exec(text);
  if (!match) return undefined;
  const [, date, hour = '', rest, fraction = '', sign, offsetHours = 0, offsetMinutes = 0] = match;
  if (precision === 'microseconds' && fraction.length !== 6) return undefined;
  const local = `${date}T${hour.padStart(2, '0')}:${rest}`;
  const milliseconds = Date.parse(`${local}Z`);
  // JavaScript rolls 30 February over into March.
  if (Number.isNaN(milliseconds) || !new Date(milliseconds).toISOString().startsWith(local)) return undefined;
  const offset = (Number(offsetHours) * 60 + Number(offsetMinutes)) * (sign === '-' ? -60_000 : 60_000);
  const utc = new Date(milliseconds - offset).toISOString().slice(0, -'.000Z'.length);
  if (utc === GO_ZERO_TIME) return null;
  return precision === 'seconds' ? `${utc}Z` : `${utc}.${fraction}Z`;
}
