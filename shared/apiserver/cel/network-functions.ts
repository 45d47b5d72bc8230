// URLs, IP addresses and CIDRs.
import { type CelValue, celMap } from '@bufbuild/cel';
import { contains, type Network, parseCidr, parseIp } from '../kinds/addresses.ts';
import { cidrFamily, ipFamily } from '../../value/address.ts';
import { fail, Meter } from './meter.ts';
import { type Overload, on, onText } from './overload.ts';
import { escapedPath, parseUrl, queryOf, splitHost, type Url } from './url.ts';
import { Opaque, textOf } from './values.ts';

const isSame = (a: Network, b: Network): boolean =>
  a.family === b.family && a.address === b.address && a.prefix === b.prefix;
const URL_TYPE = new Opaque<Url>('url', (a, b) => JSON.stringify(a) === JSON.stringify(b));
const IP = new Opaque<Network>('ip', isSame);
const CIDR = new Opaque<Network>('cidr', isSame);

const bitsOf = ({ family }: Network): number => (family === 'IPv4' ? 32 : 128);
const addressOf = (network: Network): Network => ({ ...network, prefix: bitsOf(network) });
const isIn = (ip: Network, ...ranges: string[]): boolean =>
  ranges.map(parseCidr).some((range) => range !== undefined && contains(range, ip));

/** Kubernetes' own fields put up with leading zeros and with IPv4 inside IPv6. These functions do not. */
function strict(network: Network | undefined): Network | undefined {
  return network && !isIn(addressOf(network), '::ffff:0:0/96') ? network : undefined;
}
const readIp = (text: string): Network | undefined => strict(ipFamily(text) && parseIp(text));
const readCidr = (text: string): Network | undefined =>
  strict(cidrFamily(text) && !/\/0\d/.test(text) ? parseCidr(text) : undefined);

function ipIn(value: CelValue | undefined): Network {
  if (typeof value !== 'string') return IP.in(value);
  return readIp(value) ?? fail(`IP Address ${JSON.stringify(value)} parse error during conversion from string`);
}

function cidrIn(value: CelValue | undefined): Network {
  if (typeof value !== 'string') return CIDR.in(value);
  return readCidr(value) ?? fail('network address parse error during conversion from string');
}

function spelled({ family, address }: Network): string {
  const groups = (count: number, bits: number): bigint[] =>
    Array.from({ length: count }, (_, index) => BigInt.asUintN(bits, address >> BigInt(bits * (count - 1 - index))));
  if (family === 'IPv4') return groups(4, 8).join('.');
  const text = `:${groups(8, 16)
    .map((group) => group.toString(16))
    .join(':')}:`;
  const [longest] = (text.match(/:(?:0:){2,}/g) ?? []).toSorted((a, b) => b.length - a.length);
  return (longest ? text.replace(longest, '::') : text).replace(/^:(?!:)|(?<!:):$/g, '');
}

const UNSPECIFIED = ['0.0.0.0/32', '::/128'];
const LOOPBACK = ['127.0.0.0/8', '::1/128'];
const LINK_LOCAL = ['169.254.0.0/16', 'fe80::/10'];
const NOT_GLOBAL = [...UNSPECIFIED, ...LOOPBACK, ...LINK_LOCAL, '224.0.0.0/4', 'ff00::/8', '255.255.255.255/32'];

export const networkFunctions: Record<string, Overload> = {
  url: onText((text) => URL_TYPE.of(parseUrl(text) ?? fail('URL parse error during conversion from string'))),
  isURL: onText((text) => parseUrl(text) !== undefined),
  getScheme: on(URL_TYPE, ({ scheme }) => scheme),
  getHost: on(URL_TYPE, ({ host }) => host),
  getHostname: on(URL_TYPE, (url) => splitHost(url).hostname),
  getPort: on(URL_TYPE, (url) => splitHost(url).port),
  getEscapedPath: on(URL_TYPE, (url) => textOf(escapedPath(url))),
  getQuery: on(URL_TYPE, (url) => {
    Meter.active.allocate(50 * url.query.length);
    return celMap(queryOf(url));
  }),

  ip: (value) => IP.of(CIDR.is(value) ? addressOf(CIDR.in(value)) : ipIn(value)),
  isIP: onText((text) => readIp(text) !== undefined),
  'ip.isCanonical': onText((text) => spelled(ipIn(text)) === text),
  family: on(IP, ({ family }) => (family === 'IPv4' ? 4n : 6n)),
  isUnspecified: on(IP, (ip) => isIn(ip, ...UNSPECIFIED)),
  isLoopback: on(IP, (ip) => isIn(ip, ...LOOPBACK)),
  isLinkLocalUnicast: on(IP, (ip) => isIn(ip, ...LINK_LOCAL)),
  isLinkLocalMulticast: on(IP, (ip) => isIn(ip, '224.0.0.0/24') || ((ip.address >> 112n) & 0xff0fn) === 0xff02n),
  isGlobalUnicast: on(IP, (ip) => !isIn(ip, ...NOT_GLOBAL)),

  cidr: onText((text) => CIDR.of(cidrIn(text))),
  isCIDR: onText((text) => readCidr(text) !== undefined),
  containsIP: on(CIDR, (network, ip) => contains(network, ipIn(ip))),
  containsCIDR: on(
    CIDR,
    (network, other) => contains(network, cidrIn(other)) && network.prefix <= cidrIn(other).prefix,
  ),
  prefixLength: on(CIDR, ({ prefix }) => BigInt(prefix)),
  masked: on(CIDR, (network) => {
    const hostBits = BigInt(bitsOf(network) - network.prefix);
    return CIDR.of({ ...network, address: (network.address >> hostBits) << hostBits });
  }),
  string: (value) => {
    if (CIDR.is(value)) return `${spelled(CIDR.in(value))}/${CIDR.in(value).prefix}`;
    return IP.is(value) ? spelled(IP.in(value)) : undefined;
  },
};
