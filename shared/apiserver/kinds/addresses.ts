import { ipFamily } from '../../value/address.ts';
import type { Cursor } from '../validation/cursor.ts';
import type { Format } from '../validation/formats.ts';

export interface Network {
  readonly family: 'IPv4' | 'IPv6';
  readonly address: bigint;
  /** How many leading bits name the network. A single address has them all. */
  readonly prefix: number;
}

const BITS = { IPv4: 32, IPv6: 128 };

const ipv4Bits = (text: string): bigint => text.split('.').reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);

function ipv6Bits(text: string): bigint {
  const tail = text.includes('.') ? text.slice(text.lastIndexOf(':') + 1) : '';
  const halves = (tail ? text.replace(tail, '0:0') : text).split('::');
  const [front = [], back = []] = halves.map((half) => (half ? half.split(':') : []));
  const groups = [...front, ...Array<string>(8 - front.length - back.length).fill('0'), ...back];
  return groups.reduce((sum, group) => (sum << 16n) | BigInt(`0x${group}`), 0n) | ipv4Bits(tail);
}

export function parseIp(written: string): Network | undefined {
  // The built-in kinds still put up with leading zeros.
  const text = written.replace(/(?<=^|[.:])0+(?=\d)/g, '');
  const family = ipFamily(text);
  return family && { family, address: family === 'IPv4' ? ipv4Bits(text) : ipv6Bits(text), prefix: BITS[family] };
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

const cidr: Format = (text) =>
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
const routableAddress: Format = (text) => {
  const ip = parseIp(text);
  if (!ip) return ipAddress(text);
  const isLocal = LOCAL_NETWORKS.map(parseCidr).some((network) => network && contains(network, ip));
  return isLocal ? 'may not be unspecified, or in the loopback or link-local ranges' : undefined;
};

/** From this minor version on, an address that programs could read in two ways is refused. */
const STRICT_SINCE = 36;
const LEADING_ZERO = /(?:^|[:.])0\d+\.|\.0\d|\/0\d/;

function ambiguity(text: string): string | undefined {
  const range = parseCidr(text);
  const { family, address = 0n } = range ?? parseIp(text) ?? {};
  if (LEADING_ZERO.test(text)) return `must not have leading 0s${range ? ' in IP or prefix length' : ''}`;
  if (family === 'IPv6' && address >> 32n === 0xffffn)
    return `must not ${range ? 'have' : 'be'} an IPv4-mapped IPv6 address`;
  const hasHostBits = range && address % (1n << BigInt(BITS[range.family] - range.prefix)) !== 0n;
  return hasHostBits ? 'must not have bits set beyond the prefix length' : undefined;
}

/** Each check tells whether the value passes. */
function checking(format: Format): (value: Cursor) => boolean {
  return (value) => {
    if (!value.is(format)) return false;
    const fault = value.before(STRICT_SINCE) ? undefined : ambiguity(value.text);
    if (fault) value.invalid(fault, 'strict-address');
    return !fault;
  };
}

export const checkIp = checking(ipAddress);
export const checkCidr = checking(cidr);
export const checkRoutable = checking(routableAddress);
