// The resolver and the connector are stubs, so no packet is sent, whatever the policy decides.
import { describe, expect, test } from 'vitest';
import { readHostRules } from './address-policy.ts';
import { Dialer } from './dialer.ts';
import { NO_PROXY } from './proxy.ts';

/** Returns the addresses that a socket would be opened to, or the error code. */
function dial(host, { resolvesTo = [], allow = '', port = 80 } = {}) {
  const tcp = { resolve: async () => resolvesTo, connect: async (addresses) => addresses };
  const dialer = new Dialer({ tcp, proxy: NO_PROXY, timeoutMs: 1000, allowedHosts: () => readHostRules(allow) });
  return dialer.open({ protocol: 'http:', host, port }, new AbortController().signal).catch((error) => error.code);
}

const NOT_PUBLIC =
  `0.0.0.0 0.1.2.3 10.1.2.3 100.64.0.1 127.8.8.8 168.63.129.16 169.254.169.254 172.31.0.1 192.0.0.192 192.168.1.1
  198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2001::1 2001:db8::1
  2002:a00:1:: fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff02::1`.split(/\s+/);

test.for(NOT_PUBLIC)('%s is blocked, both as a literal address and as a DNS result', async (address) => {
  expect([await dial(address), await dial('a.test', { resolvesTo: [address] })]).toEqual(['blocked', 'blocked']);
});

test.for(['93.184.215.14', '172.32.0.1', '2606:4700::1111', '64:ff9b::808:808'])(
  '%s is allowed as a public address',
  async (address) => {
    expect(await dial(address)).toEqual([address]);
  },
);

test('only the public addresses are used when a name resolves to both public and private ones', async () => {
  expect(await dial('a.test', { resolvesTo: ['10.0.0.1', '93.184.215.14', '::1'] })).toEqual(['93.184.215.14']);
});

test("a second socket to the same host uses the first socket's address, even if DNS has changed", async () => {
  const answers = [['93.184.215.14', '93.184.215.15'], ['93.184.215.16']];
  const connect = async (addresses, port) => ({ remoteAddress: addresses.at(-1), port });
  const tcp = { resolve: async () => answers.shift(), connect };
  const dialer = new Dialer({ tcp, proxy: NO_PROXY, timeoutMs: 1000, allowedHosts: () => [] });
  const { signal } = new AbortController();
  const first = await dialer.open({ protocol: 'ftp:', host: 'a.test', port: 21 }, signal);
  expect(await dialer.openToSameAddress(first, 50_000, signal)).toEqual({
    remoteAddress: '93.184.215.15',
    port: 50_000,
  });
});

describe('the allow list', () => {
  const reaches = async (allow, host, port = 80) =>
    (await dial(host, { allow, port, resolvesTo: ['10.0.0.5'] })) !== 'blocked';

  test.for([
    ['NAS.lan', 'nas.lan.', 80, true],
    ['nas.lan', 'evil.nas.lan', 80, false],
    ['nas.lan:8080', 'nas.lan', 8080, true],
    ['nas.lan:8080', 'nas.lan', 22, false],
    ['a.test, 10.0.0.0/24', 'any.test', 80, true],
    ['10.0.1.0/24', 'any.test', 80, false],
    ['10.0.0.5:80', '[::ffff:a00:5]', 80, true],
    ['[fd00::1]:80', '[fd00::1]', 80, true],
    ['fd00::/8', '10.0.0.5', 80, false],
  ])('the rule "%s" allows %s:%d only if it matches', async ([allow, host, port, expected]) => {
    expect(await reaches(allow, host, port)).toBe(expected);
  });

  test.for(['http://nas.lan', '*.lan', '10.0.0.0/33', '10/8', 'nas.lan:0', '10.0.0'])(
    '"%s" is rejected as an invalid entry',
    (entry) => {
      expect(() => readHostRules(entry)).toThrow('is not a host name, an IP address or a CIDR range');
    },
  );
});
