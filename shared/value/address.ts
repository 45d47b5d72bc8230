const OCTET = '(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)';
const IPV4 = new RegExp(`^${OCTET}(?:\\.${OCTET}){3}$`);
const LONGEST_IPV6 = 45;

/** The family of an IP address, or undefined if the text is none. */
export function ipFamily(text: string): 'IPv4' | 'IPv6' | undefined {
  if (IPV4.test(text)) return 'IPv4';
  if (text.length > LONGEST_IPV6) return undefined;
  const lastColon = text.lastIndexOf(':') + 1;
  // The last two groups may be written as an IPv4 address.
  const halves = (IPV4.test(text.slice(lastColon)) ? `${text.slice(0, lastColon)}0:0` : text).split('::');
  const groups = halves.flatMap((half) => (half ? half.split(':') : []));
  const complete = halves.length === 1 ? groups.length === 8 : halves.length === 2 && groups.length < 8;
  return complete && groups.every((group) => /^[\da-f]{1,4}$/i.test(group)) ? 'IPv6' : undefined;
}

/** The family of an address with a prefix length, or undefined if the text is none. */
export function cidrFamily(text: string): 'IPv4' | 'IPv6' | undefined {
  const [, address = '', bits] = /^([^/]+)\/(\d{1,3})$/.exec(text) ?? [];
  const family = ipFamily(address);
  return Number(bits) <= (family === 'IPv4' ? 32 : 128) ? family : undefined;
}
