import { BlockList, isIPv4 } from 'node:net';

/** The runner's proxy for `http:` or `https:`. */
export function proxyFor(protocol: string): URL | undefined {
  const written = variable(`${protocol.slice(0, -1)}_proxy`);
  const address = written.includes('://') ? written : `http://${written}`;
  return URL.canParse(address) ? new URL(address) : undefined;
}

export function hasProxy(): boolean {
  return ['http:', 'https:'].some(proxyFor);
}

/** Whether the runner reaches a host without its proxy. */
export function isDirect(host: string): boolean {
  return directHosts().some((entry) => covers(entry, host));
}

export function directHosts(): string[] {
  return variable('no_proxy').match(/[^\s,]+/g) ?? [];
}

function covers(entry: string, host: string): boolean {
  const [, network = '', bits] = /^(.*)\/([12]?\d|3[012])$/.exec(entry) ?? [];
  if (!isIPv4(network))
    return entry === '*' || `.${host}`.endsWith(`.${entry.toLowerCase().replace(/^\*?\.|:\d+$/g, '')}`);
  const range = new BlockList();
  range.addSubnet(network, Number(bits));
  return isIPv4(host) && range.check(host);
}

function variable(name: string): string {
  return process.env[name] || process.env[name.toUpperCase()] || '';
}
