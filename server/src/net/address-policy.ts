import { isIP } from 'node:net';
import { domainToASCII } from 'node:url';
import { InputError } from '@towline/shared';
import ipaddr from 'ipaddr.js';

export type Address = ipaddr.IPv4 | ipaddr.IPv6;

/** Matches a name, an address or a range. A null `port` matches any port. */
export type HostRule = { name: string; port: number | null } | { range: [Address, number]; port: number | null };

/** Normalizes a URL's host for comparison: lower case, without brackets or a trailing dot. */
export function normalizeHost(host: string): string {
  return host.replace(/^\[|\]$|\.$/g, '').toLowerCase();
}

/** An IPv4-mapped IPv6 address (`::ffff:10.0.0.1`) is converted to IPv4. */
export function parseAddress(text: string): Address {
  return ipaddr.process(text);
}

function addressRule(text: string, port: number | null): HostRule {
  const address = parseAddress(text);
  return { range: [address, address.kind() === 'ipv4' ? 32 : 128], port };
}

/** Returns null if the text is not a valid rule. */
export function parseHostRule(text: string): HostRule | null {
  if (text.includes('/')) {
    const isRange = isIP(text.slice(0, text.indexOf('/'))) !== 0 && ipaddr.isValidCIDR(text);
    return isRange ? { range: ipaddr.parseCIDR(text), port: null } : null;
  }
  if (isIP(text)) return addressRule(text, null);
  const [, host = '', portText] = /^(\[.+\]|[^:]+)(?::(\d+))?$/.exec(text) ?? [];
  const port = portText === undefined ? null : Number(portText);
  if (port === 0 || Number(port) > 65_535) return null;
  if (isIP(normalizeHost(host))) return addressRule(normalizeHost(host), port);
  const name = domainToASCII(normalizeHost(host));
  return /^[\w-]+(\.[\w-]+)*$/.test(name) && !isIP(name) ? { name, port } : null;
}

export function splitHostList(text: string): string[] {
  return text.split(/[\s,]+/).filter((entry) => entry !== '');
}

export function matchesName(rules: readonly HostRule[], matches: (name: string) => boolean, port: number): boolean {
  return rules.some((rule) => 'name' in rule && (rule.port ?? port) === port && matches(rule.name));
}

export function matchesAddress(rules: readonly HostRule[], address: Address, port: number): boolean {
  return rules.some(
    (rule) =>
      'range' in rule &&
      (rule.port ?? port) === port &&
      rule.range[0].kind() === address.kind() &&
      address.match(rule.range),
  );
}

export function readHostRules(text: string): HostRule[] {
  return splitHostList(text).map((entry) => {
    const rule = parseHostRule(entry);
    if (!rule)
      throw new InputError(
        `"${entry}" is not a host name, an IP address or a CIDR range. Examples: nas.lan, 192.168.1.20:8080, 10.0.0.0/8.`,
      );
    return rule;
  });
}

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');
const NAT64 = ipaddr.parseCIDR('64:ff9b::/96');
/** Azure's host agent answers every virtual machine at this public-looking address. */
const AZURE_HOST_AGENT = '168.63.129.16';

function isPublic(address: Address): boolean {
  if (address.kind() === 'ipv4') return address.range() === 'unicast' && address.toString() !== AZURE_HOST_AGENT;
  // An IPv6-only network reaches IPv4 sites through NAT64, so check the embedded IPv4 address.
  if (address.match(NAT64)) return isPublic(ipaddr.fromByteArray(address.toByteArray().slice(12)));
  return address.range() === 'unicast' && address.match(GLOBAL_IPV6);
}

export function allowsName(allowed: readonly HostRule[], host: string, port: number): boolean {
  return matchesName(allowed, (name) => name === host, port);
}

/** Whether a socket may be opened to `addressText`, which `host` resolved to. */
export function allowsAddress(allowed: readonly HostRule[], host: string, addressText: string, port: number): boolean {
  const address = parseAddress(addressText);
  return isPublic(address) || allowsName(allowed, host, port) || matchesAddress(allowed, address, port);
}
