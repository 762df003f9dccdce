import { version } from '../../../../package.json';
import type { HostRule } from '../../net/address-policy.ts';
import { Dialer } from '../../net/dialer.ts';
import { HttpClient } from '../../net/http-client.ts';
import type { Tcp } from '../../net/tcp.ts';
import type { Network } from '../../storage/remote/protocol.ts';
import type { Config } from '../config.ts';

export function wireNetwork(config: Config, tcp: Tcp, allowedHosts: () => readonly HostRule[]): Network {
  const timeoutMs = config.TOWLINE_STALL_TIMEOUT;
  const dialer = new Dialer({
    tcp,
    proxy: config.proxy,
    timeoutMs,
    allowedHosts,
    fetchIssuer: (url, signal) => http.request({ url, headers: {}, signal }),
  });
  const http: HttpClient = new HttpClient(dialer, timeoutMs, `Towline/${version}`);
  return { dialer, http, timeoutMs };
}
