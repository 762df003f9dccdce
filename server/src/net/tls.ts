import { X509Certificate } from 'node:crypto';
import { isIP, type Socket } from 'node:net';
import { connect, createSecureContext, DEFAULT_CIPHERS, type SecureContext, type TLSSocket } from 'node:tls';
import { TransferError } from '../model/transfer-error.ts';
import { handshakeError } from './network-error.ts';
import { waitUntilReady } from './tcp.ts';

/** Node's default list with AES-128 first, as in browsers. It is cheaper than AES-256 for both ends. */
const CIPHERS = [...new Set(['TLS_AES_128_GCM_SHA256', ...DEFAULT_CIPHERS.split(':')])].join(':');
const INCOMPLETE_CHAIN_CODES = ['UNABLE_TO_VERIFY_LEAF_SIGNATURE', 'UNABLE_TO_GET_ISSUER_CERT_LOCALLY'];
const MAX_CHAIN_LENGTH = 8;

let defaultContext: SecureContext | undefined;

/**
 * The site's chain ends at `certificate`. The site did not send that certificate's issuer, and this server does not
 * know it.
 */
export class UnknownIssuerError extends TransferError {
  constructor(
    message: string,
    readonly certificate: X509Certificate,
  ) {
    super('permanent', 'tls_error', message);
  }
}

/** If `ca` is given, those certificates replace the default trusted authorities. */
export function createTlsContext(ca?: string[]): SecureContext {
  return createSecureContext({ ciphers: CIPHERS, ...(ca && { ca }) });
}

function certificateError(tlsSocket: TLSSocket, host: string): TransferError {
  const code = String(tlsSocket.authorizationError);
  const error = handshakeError(host, Object.assign(new Error(code), { code }));
  let last = tlsSocket.getPeerCertificate(true);
  for (let depth = 0; last.issuerCertificate && depth < MAX_CHAIN_LENGTH; depth += 1) last = last.issuerCertificate;
  if (INCOMPLETE_CHAIN_CODES.includes(code))
    return new UnknownIssuerError(error.message, new X509Certificate(last.raw));
  return error.code === 'tls_error'
    ? error
    : new TransferError('permanent', 'tls_error', `The security certificate of ${host} is not valid (${code}).`);
}

/** Starts TLS over an open socket, and verifies that the certificate is valid for `host`. */
export async function startTls(
  socket: Socket,
  host: string,
  signal: AbortSignal,
  context?: SecureContext,
  alpn = ['http/1.1'],
): Promise<TLSSocket> {
  defaultContext ??= createTlsContext();
  const tlsSocket = connect({
    socket,
    host,
    secureContext: context ?? defaultContext,
    // An invalid certificate is rejected below instead, where it can still be inspected. No data has been sent by then.
    rejectUnauthorized: false,
    ALPNProtocols: alpn,
    ...(!isIP(host) && { servername: host }),
  });
  await waitUntilReady(tlsSocket, 'secureConnect', signal).catch((error: unknown) => {
    throw handshakeError(host, error);
  });
  if (tlsSocket.authorized) return tlsSocket;
  try {
    throw certificateError(tlsSocket, host);
  } finally {
    tlsSocket.destroy();
  }
}
