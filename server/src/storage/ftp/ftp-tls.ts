import { isIP, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect, type SecureContext, type TLSSocket } from 'node:tls';
import { pinMismatch, systemCode, TransferError, UnknownServerError } from '../../model/transfer-error.ts';
import { handshakeError } from '../../net/network-error.ts';
import { waitUntilReady } from '../../net/tcp.ts';
import { createTlsContext } from '../../net/tls.ts';

const NOT_TLS = ['ERR_SSL_WRONG_VERSION_NUMBER', 'ERR_SSL_PACKET_LENGTH_TOO_LONG'];
const CERTIFICATE_PROBLEMS: Record<string, string> = {
  CERT_HAS_EXPIRED: 'has expired',
  CERT_NOT_YET_VALID: 'is not valid yet',
  ERR_TLS_CERT_ALTNAME_INVALID: 'was issued for a different host name',
};

let context: SecureContext | undefined;

/** The server answered a handshake in plain text. */
export class PlainTextServerError extends TransferError {}

/** The TLS state of one FTP session. Data sockets resume the control socket's TLS session, as most servers require. */
export class FtpTls {
  readonly #host: string;
  readonly #pin: string | undefined;
  #fingerprint: string | undefined;
  #session: Buffer | undefined;

  constructor(host: string, pin: string | undefined) {
    this.#host = host;
    this.#pin = pin;
  }

  /** Accepts only the pinned certificate or, if there is no pin, a certificate signed by a trusted authority. */
  async secureControl(socket: Duplex, signal: AbortSignal): Promise<TLSSocket> {
    const tlsSocket = await this.#handshake(socket, signal);
    const fingerprint = tlsSocket.getPeerCertificate().fingerprint256;
    this.#fingerprint = fingerprint;
    if (this.#pin ? fingerprint === this.#pin : tlsSocket.authorized) return tlsSocket;
    const problem =
      CERTIFICATE_PROBLEMS[String(tlsSocket.authorizationError)] ?? 'is not signed by a trusted authority';
    const advice =
      "To trust it, pin its fingerprint in a connection. First compare the fingerprint with the one from the server's owner.";
    tlsSocket.destroy();
    if (this.#pin) throw pinMismatch(this.#host, 'certificate', fingerprint);
    throw new UnknownServerError('tls_error', `The certificate of ${this.#host} ${problem}. ${advice}`, fingerprint);
  }

  async secureData(socket: Socket, signal: AbortSignal): Promise<TLSSocket> {
    const tlsSocket = await this.#handshake(socket, signal);
    if (tlsSocket.isSessionReused() || tlsSocket.getPeerCertificate().fingerprint256 === this.#fingerprint)
      return tlsSocket;
    tlsSocket.destroy();
    this.#session = undefined;
    throw new TransferError(
      'permanent',
      'tls_error',
      `${this.#host} used a different certificate for the data connection than for the login.`,
    );
  }

  #handshake(socket: Duplex, signal: AbortSignal): Promise<TLSSocket> {
    const host = this.#host;
    context ??= createTlsContext();
    const tlsSocket = connect({
      socket,
      host,
      secureContext: context,
      // The callers verify the certificate before anything is sent.
      rejectUnauthorized: false,
      ...(this.#session && { session: this.#session }),
      ...(!isIP(host) && { servername: host }),
    });
    // In TLS 1.3 a ticket may be valid only once, so keep the newest.
    tlsSocket.on('session', (session) => {
      this.#session = session;
    });
    return waitUntilReady(tlsSocket, 'secureConnect', signal).catch((error: unknown) => {
      signal.throwIfAborted();
      if (!NOT_TLS.includes(systemCode(error))) throw handshakeError(host, error);
      throw new PlainTextServerError(
        'permanent',
        'tls_error',
        `${host} does not use implicit TLS on this port. Choose explicit TLS.`,
      );
    });
  }
}
