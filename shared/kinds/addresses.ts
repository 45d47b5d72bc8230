import type { Format } from './formats.ts';

export interface Network {
  readonly family: 'IPv4' | 'IPv6';
  readonly address: bigint;
  /** How many leading bits name the network. A single address has them all. */
  readonly prefix: number;
}

const BITS = { IPv4: 32, IPv6: 128 };

/** Leading zeros pass, as they do on the server. */
function parseIpv4(text: string): bigint | undefined {
  const bytes = text.split('.');
  if (bytes.length !== 4 || !bytes.every((byte) => /^\d+$/.test(byte) && Number(byte) < 256)) return undefined;
  return bytes.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
}

function parseIpv6(text: string): bigint | undefined {
  const tailAt = text.lastIndexOf(':') + 1;
  const tail = parseIpv4(text.slice(tailAt));
  const halves = (tail === undefined ? text : `${text.slice(0, tailAt)}0:0`).split('::');
  const [front = [], back = []] = halves.map((half) => (half ? half.split(':') : []));
  const omitted = 8 - front.length - back.length;
  if (halves.length > 2 || (halves.length === 2 ? omitted < 1 : omitted !== 0)) return undefined;
  const groups = [...front, ...Array<string>(omitted).fill('0'), ...back];
  if (!groups.every((group) => /^0*[\da-f]{1,4}$/i.test(group))) return undefined;
  return groups.reduce((sum, group) => (sum << 16n) | BigInt(`0x${group}`), 0n) | (tail ?? 0n);
}

export function parseIp(text: string): Network | undefined {
  const family = text.includes(':') ? 'IPv6' : 'IPv4';
  const address = text.length > 100 ? undefined : family === 'IPv6' ? parseIpv6(text) : parseIpv4(text);
  return address === undefined ? undefined : { family, address, prefix: BITS[family] };
}

export function parseCidr(text: string): Network | undefined {
  const [, host = '', prefix] = /^([^/]+)\/(\d+)$/.exec(text) ?? [];
  const ip = parseIp(host);
  return ip && Number(prefix) <= ip.prefix ? { ...ip, prefix: Number(prefix) } : undefined;
}

export function contains(outer: Network, inner: Network): boolean {
  const hostBits = BigInt(BITS[outer.family] - outer.prefix);
  return outer.family === inner.family && outer.address >> hostBits === inner.address >> hostBits;
}

export const ipAddress: Format = (text) =>
  parseIp(text) ? undefined : 'must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)';

export const cidr: Format = (text) =>
  parseCidr(text) ? undefined : 'must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)';

const LOCAL_NETWORKS = [
  '0.0.0.0/32',
  '127.0.0.0/8',
  '169.254.0.0/16',
  '224.0.0.0/24',
  '::/127',
  'fe80::/10',
  'ff02::/16',
];

/** An address that means the same from every node. */
export const routableAddress: Format = (text) => {
  const ip = parseIp(text);
  if (!ip) return ipAddress(text);
  const isLocal = LOCAL_NETWORKS.map(parseCidr).some((network) => network && contains(network, ip));
  return isLocal ? 'may not be unspecified, or in the loopback or link-local ranges' : undefined;
};
