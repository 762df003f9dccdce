import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { isIP, type Socket } from 'node:net';
import { SocksClient } from 'socks';
import { percentDecode } from '../model/file-name.ts';
import { systemCode, TransferError } from '../model/transfer-error.ts';
import { type HostRule, matchesAddress, matchesName, normalizeHost, parseAddress } from './address-policy.ts';
import type { HttpResponse } from './http-exchange.ts';
import { linkAuthorization } from './http-headers.ts';
import type { Tcp } from './tcp.ts';
import { startTls } from './tls.ts';

export interface ProxySettings {
  http: URL | null;
  https: URL | null;
  /** For other protocols, such as SFTP and mail. */
  other: URL | null;
  /** Hosts that are reached directly. A name also matches its subdomains. */
  bypass: HostRule[];
}

export const NO_PROXY: ProxySettings = { http: null, https: null, other: null, bypass: [] };

export function proxyFor(settings: ProxySettings, protocol: string, host: string, port: number): URL | null {
  const { bypass } = settings;
  const direct = isIP(host)
    ? matchesAddress(bypass, parseAddress(host), port)
    : matchesName(bypass, (name) => `.${host}`.endsWith(`.${name}`), port);
  if (direct) return null;
  return protocol === 'http:' ? settings.http : protocol === 'https:' ? settings.https : settings.other;
}

/** The proxy's rules do not allow a tunnel to this target. Squid's default rules allow tunnels only to port 443. */
export class TunnelRefusedError extends TransferError {}

function proxyError(status: number, requestDescription: string): TransferError {
  const advice =
    status === 407
      ? 'the proxy requires a different user name or password'
      : `the proxy returned ${status} for ${requestDescription}`;
  const ErrorClass = status !== 407 && (status < 500 || status === 501) ? TunnelRefusedError : TransferError;
  const message = `The server's proxy could not connect to the site: ${advice}.`;
  return new ErrorClass(status >= 500 ? 'transient' : 'permanent', 'proxy_error', message);
}

/**
 * For a forwarded request, returns an error if the response is recognizably the proxy's own rejection rather than the
 * site's. Otherwise returns null.
 */
export function detectProxyRejection({ status, headers }: HttpResponse): TransferError | null {
  return status === 407 || (status === 403 && headers['x-squid-error']) ? proxyError(status, 'the request') : null;
}

export function proxyAuthHeaders({ username, password }: URL): Record<string, string> {
  return username ? { 'proxy-authorization': linkAuthorization(`${username}:${password}`) } : {};
}

async function httpTunnel(
  socket: Socket,
  proxy: URL,
  host: string,
  port: number,
  signal: AbortSignal,
): Promise<Socket> {
  const target = isIP(host) === 6 ? `[${host}]:${port}` : `${host}:${port}`;
  const connectRequest = request({
    method: 'CONNECT',
    path: target,
    headers: { host: target, ...proxyAuthHeaders(proxy) },
    createConnection: () => socket,
  });
  const [{ statusCode = 0 }, , earlyBytes] = (await once(connectRequest.on('error', () => {}).end(), 'connect', {
    signal,
  })) as [IncomingMessage, Socket, Buffer];
  if (statusCode >= 200 && statusCode < 300) {
    // A server that speaks first may already have sent bytes.
    if (earlyBytes.length > 0) socket.unshift(earlyBytes);
    return socket;
  }
  throw proxyError(statusCode, `CONNECT for port ${port}`);
}

async function socksTunnel(socket: Socket, proxy: URL, host: string, port: number): Promise<Socket> {
  const login = { userId: percentDecode(proxy.username), password: percentDecode(proxy.password) };
  const tunnel = await SocksClient.createConnection({
    command: 'connect',
    destination: { host, port },
    proxy: {
      host: normalizeHost(proxy.hostname),
      port: portOf(proxy),
      type: proxy.protocol.startsWith('socks4') ? 4 : 5,
      ...login,
    },
    existing_socket: socket,
  });
  return tunnel.socket;
}

function portOf(proxy: URL): number {
  return Number(proxy.port) || ({ 'http:': 80, 'https:': 443 }[proxy.protocol] ?? 1080);
}

/**
 * Opens a socket through the operator's proxy, whose own address is trusted. If `to` is null, returns a socket to the
 * proxy itself.
 */
export async function openProxy(
  tcp: Tcp,
  proxy: URL,
  to: { host: string; port: number } | null,
  signal: AbortSignal,
): Promise<Socket> {
  const proxyHost = normalizeHost(proxy.hostname);
  let socket: Socket | undefined;
  const destroySocket = (): void => void socket?.destroy();
  signal.addEventListener('abort', destroySocket);
  try {
    socket = await tcp.connect(await tcp.resolve(proxyHost), portOf(proxy), signal);
    if (proxy.protocol === 'https:') socket = await startTls(socket, proxyHost, signal);
    if (!to) return socket;
    const { host, port } = to;
    return await (proxy.protocol.startsWith('socks')
      ? socksTunnel(socket, proxy, host, port)
      : httpTunnel(socket, proxy, host, port, signal));
  } catch (cause) {
    destroySocket();
    if (cause instanceof TransferError) throw cause;
    const reason = systemCode(cause) || (cause as Error).message;
    throw new TransferError(
      'transient',
      'proxy_error',
      `The server's proxy ${proxy.host} could not connect to the site (${reason}).`,
    );
  } finally {
    signal.removeEventListener('abort', destroySocket);
  }
}
