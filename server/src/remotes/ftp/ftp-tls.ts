import { isIP, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect, type SecureContext, type TLSSocket } from 'node:tls';
import { pinMismatch, systemCode, TransferError, UnknownServer } from '../../core/transfer-error.ts';
import { handshakeError } from '../../net/network-error.ts';
import { ready } from '../../net/tcp.ts';
import { contextWith } from '../../net/tls.ts';

const NOT_TLS = ['ERR_SSL_WRONG_VERSION_NUMBER', 'ERR_SSL_PACKET_LENGTH_TOO_LONG'];
const DOUBTS: Record<string, string> = {
  CERT_HAS_EXPIRED: 'has expired',
  CERT_NOT_YET_VALID: 'is not valid yet',
  ERR_TLS_CERT_ALTNAME_INVALID: 'was issued for another name',
};

let context: SecureContext | undefined;

/** The server answered a handshake in plain text. */
export class SpeaksPlainly extends TransferError {}

/** The TLS of one session. Its data sockets resume the control socket's TLS session, as most servers demand. */
export class FtpTls {
  readonly #host: string;
  readonly #pin: string | undefined;
  #fingerprint: string | undefined;
  #session: Buffer | undefined;

  constructor(host: string, pin: string | undefined) {
    this.#host = host;
    this.#pin = pin;
  }

  /** Resolves only for the pinned certificate, or with no pin for one that an authority vouches for. */
  async secureControl(socket: Duplex, signal: AbortSignal): Promise<TLSSocket> {
    const secured = await this.#handshake(socket, signal);
    const seen = secured.getPeerCertificate().fingerprint256;
    this.#fingerprint = seen;
    if (this.#pin ? seen === this.#pin : secured.authorized) return secured;
    const doubt = DOUBTS[String(secured.authorizationError)] ?? 'is not signed by an authority that Towline trusts';
    const advice = 'A connection can accept it by its fingerprint. Compare that with the one that its owner gave you.';
    secured.destroy();
    if (this.#pin) throw pinMismatch(this.#host, 'certificate', seen);
    throw new UnknownServer('tls_error', `The certificate of ${this.#host} ${doubt}. ${advice}`, seen);
  }

  async secureData(socket: Socket, signal: AbortSignal): Promise<TLSSocket> {
    const secured = await this.#handshake(socket, signal);
    if (secured.isSessionReused() || secured.getPeerCertificate().fingerprint256 === this.#fingerprint) return secured;
    secured.destroy();
    this.#session = undefined;
    throw new TransferError(
      'permanent',
      'tls_error',
      `${this.#host} showed another certificate for the file than for the login.`,
    );
  }

  #handshake(socket: Duplex, signal: AbortSignal): Promise<TLSSocket> {
    const host = this.#host;
    context ??= contextWith();
    const secured = connect({
      socket,
      host,
      secureContext: context,
      // Judged by the callers, before anything is sent.
      rejectUnauthorized: false,
      ...(this.#session && { session: this.#session }),
      ...(!isIP(host) && { servername: host }),
    });
    // In TLS 1.3 a ticket may serve only once, so the newest is kept.
    secured.on('session', (session) => {
      this.#session = session;
    });
    return ready(secured, 'secureConnect', signal).catch((error: unknown) => {
      signal.throwIfAborted();
      if (!NOT_TLS.includes(systemCode(error))) throw handshakeError(host, error);
      throw new SpeaksPlainly(
        'permanent',
        'tls_error',
        `${host} does not begin with TLS on this port. Choose explicit TLS.`,
      );
    });
  }
}
