import { isIP, type Socket } from 'node:net';
import type { SecureContext } from 'node:tls';
import { orAborted, withDeadline } from '../lib/abort.ts';
import { TransferError } from '../model/transfer-error.ts';
import { allowsAddress, allowsName, type HostRule, normalizeHost } from './address-policy.ts';
import { type FetchIssuer, MissingIssuers } from './missing-issuers.ts';
import { connectError } from './network-error.ts';
import { openProxy, type ProxySettings, proxyAuthHeaders, proxyFor, TunnelRefusedError } from './proxy.ts';
import type { Tcp } from './tcp.ts';
import { startTls, UnknownIssuerError } from './tls.ts';

/** Limited because each TLS context holds a copy of all trusted certificate authorities. */
const MAX_CONTEXTS = 32;

export interface DialerOptions {
  tcp: Tcp;
  proxy: ProxySettings;
  timeoutMs: number;
  /**
   * Hosts that may be reached although they are not public. Called for every dial, because an admin can change the
   * list.
   */
  allowedHosts(): readonly HostRule[];
  fetchIssuer: FetchIssuer;
}

export interface Target {
  /** As in a URL, including the colon. `https:` uses TLS. */
  protocol: string;
  host: string;
  port: number;
  /** The protocol also needs other ports on the same host, so allowing only this port would not be enough. */
  hasDataPorts?: boolean;
  /** If set, this address is used and the name is not resolved again. */
  address?: string | undefined;
  /** The protocols to offer in the TLS handshake. The default is HTTP/1.1 alone. */
  alpn?: string[] | undefined;
}

export interface HttpRoute {
  socket: Socket;
  /** Set if the socket goes to a proxy. Requests must then use absolute URLs and include these headers. */
  proxyHeaders?: Record<string, string>;
}

function blockedError({ host, port, hasDataPorts }: Target, address: string): TransferError {
  const subject = host === address ? `${host} is` : `${host} resolves to ${address}, which is`;
  const blockedHost = (isIP(host) === 6 ? `[${host}]` : host) + (hasDataPorts ? '' : `:${port}`);
  const entry = hasDataPorts ? `${blockedHost}, without a port,` : blockedHost;
  const advice = `To allow it, an admin can add ${entry} to the allowed hosts under Settings > Server, or to TOWLINE_ALLOW_HOSTS.`;
  return new TransferError(
    'permanent',
    'blocked',
    `${subject} not a public address, so Towline did not connect to it. ${advice}`,
    { blockedHost },
  );
}

/**
 * The only way to open an outgoing socket. The name is resolved once, and the socket goes to an address that passed the
 * policy, even through a proxy. So DNS cannot change its answer between the check and the connection.
 */
export class Dialer {
  readonly #options: DialerOptions;
  readonly #issuers: MissingIssuers;
  /** TLS contexts for the sites that omit intermediate certificates. */
  readonly #contexts = new Map<string, SecureContext>();

  /** The target of each socket, including sockets that go through a proxy. */
  readonly #targets = new WeakMap<Socket, Target>();

  constructor(options: DialerOptions) {
    this.#options = options;
    this.#issuers = new MissingIssuers(options.fetchIssuer);
  }

  open(target: Target, signal: AbortSignal): Promise<Socket> {
    return this.#withTimeout(target, signal, (normalizedTarget, deadlineSignal) =>
      target.protocol === 'https:'
        ? this.#connectSecurely(normalizedTarget, deadlineSignal)
        : this.#connect(normalizedTarget, deadlineSignal),
    );
  }

  /**
   * Opens another port at exactly the address that `first` is connected to. The policy is checked again for that port.
   */
  openToSameAddress(first: Socket, port: number, signal: AbortSignal): Promise<Socket> {
    return this.open({ ...(this.#targets.get(first) as Target), port }, signal);
  }

  /**
   * Like `open`, but if the proxy refuses to tunnel plain HTTP, the request is forwarded by the proxy instead. The
   * proxy then needs the name and resolves it again, so every address of the name must pass the policy.
   */
  async openForHttp(target: Target, signal: AbortSignal): Promise<HttpRoute> {
    const { tcp, proxy: settings } = this.#options;
    const proxy = target.protocol === 'http:' && proxyFor(settings, 'http:', normalizeHost(target.host), target.port);
    try {
      return { socket: await this.open(target, signal) };
    } catch (error) {
      if (!(proxy && error instanceof TunnelRefusedError)) throw error;
    }
    const socket = await this.#withTimeout(target, signal, async (normalizedTarget, deadlineSignal) => {
      if (!allowsName(this.#options.allowedHosts(), normalizedTarget.host, normalizedTarget.port))
        await this.#resolveAllowed(normalizedTarget, deadlineSignal, 'all');
      return openProxy(tcp, proxy, null, deadlineSignal);
    });
    return { socket, proxyHeaders: { ...proxyAuthHeaders(proxy), 'cache-control': 'no-cache' } };
  }

  #withTimeout(
    target: Target,
    signal: AbortSignal,
    work: (target: Target, signal: AbortSignal) => Promise<Socket>,
  ): Promise<Socket> {
    const host = normalizeHost(target.host);
    const timeoutError = (): Error => new TransferError('transient', 'unreachable', `${host} did not respond in time.`);
    return withDeadline(signal, this.#options.timeoutMs, timeoutError, (deadlineSignal) =>
      work({ ...target, host }, deadlineSignal).catch((error: unknown) => {
        throw connectError(host, error);
      }),
    );
  }

  async #connectSecurely(target: Target, signal: AbortSignal): Promise<Socket> {
    const site = `${target.host} ${target.port}`;
    const attempt = async (context?: SecureContext): Promise<Socket> =>
      startTls(await this.#connect(target, signal), target.host, signal, context, target.alpn);
    const cachedContext = this.#contexts.get(site);
    try {
      return await attempt(cachedContext);
    } catch (error) {
      if (!(error instanceof TransferError && error.code === 'tls_error')) throw error;
      // The site's certificate may have changed since the context was cached.
      this.#contexts.delete(site);
      if (cachedContext) return this.#connectSecurely(target, signal);
      const context =
        error instanceof UnknownIssuerError && (await this.#issuers.contextFor(error.certificate, signal));
      if (!context) throw error;
      const socket = await attempt(context);
      if (this.#contexts.size >= MAX_CONTEXTS) this.#contexts.clear();
      this.#contexts.set(site, context);
      return socket;
    }
  }

  async #connect(target: Target, signal: AbortSignal): Promise<Socket> {
    const { protocol, host, port } = target;
    const { tcp } = this.#options;
    const proxy = proxyFor(this.#options.proxy, protocol, host, port);
    const rememberTarget = (socket: Socket, address?: string): Socket => {
      this.#targets.set(socket, { ...target, address });
      return socket;
    };
    // A host that is allowed by name needs no address check, and possibly only the proxy can resolve it.
    if (proxy && allowsName(this.#options.allowedHosts(), host, port))
      return rememberTarget(await openProxy(tcp, proxy, target, signal));

    const addresses = await this.#resolveAllowed(target, signal, 'some');
    if (!proxy)
      return tcp
        .connect(addresses, port, signal)
        .then((socket) => rememberTarget(socket, addresses.length === 1 ? addresses[0] : socket.remoteAddress));
    const address = addresses.find((candidate) => isIP(candidate) === 4) ?? (addresses[0] as string);
    return rememberTarget(await openProxy(tcp, proxy, { host: address, port }, signal), address);
  }

  /**
   * Returns the host's addresses that pass the policy. Throws unless some or all of them pass, as `needed` requires.
   */
  async #resolveAllowed(target: Target, signal: AbortSignal, needed: 'some' | 'all'): Promise<string[]> {
    const { host, port, address: knownAddress = isIP(host) ? host : undefined } = target;
    const resolved = knownAddress ? [knownAddress] : await orAborted(this.#options.tcp.resolve(host), signal);
    const allowed = this.#options.allowedHosts();
    const addresses = resolved.filter((address) => allowsAddress(allowed, host, address, port));
    const refused = resolved.find((address) => !addresses.includes(address));
    if (addresses.length === 0 || (refused && needed === 'all')) throw blockedError(target, refused ?? host);
    return addresses;
  }
}
