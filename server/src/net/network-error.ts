import { systemCode, TransferError } from '../model/transfer-error.ts';

const UNREACHABLE: Record<string, (host: string) => string> = {
  ENOTFOUND: (host) => `No site named ${host} was found. Check the link for a typing mistake.`,
  EAI_AGAIN: (host) => `The name ${host} could not be looked up, because the DNS server did not respond.`,
  ECONNREFUSED: (host) => `${host} refused the connection. The site may be down, or the port may be wrong.`,
  ETIMEDOUT: (host) => `${host} did not respond in time.`,
  EHOSTUNREACH: (host) => `Towline has no network route to ${host}.`,
  ENETUNREACH: (host) => `Towline has no network route to ${host}. The server's network may be down.`,
};

const UNTRUSTED =
  'is not signed by a trusted authority. If the site is your own, an admin can add its certificate authority with NODE_EXTRA_CA_CERTS';

const CERTIFICATE_FAULTS: Record<string, string> = {
  CERT_HAS_EXPIRED: "has expired. Only the site's owner can fix this",
  CERT_NOT_YET_VALID: "is not valid yet. Check the server's clock",
  CERT_REVOKED: 'has been revoked',
  ERR_TLS_CERT_ALTNAME_INVALID: 'was issued for a different host name. Check the link',
  DEPTH_ZERO_SELF_SIGNED_CERT: UNTRUSTED,
  SELF_SIGNED_CERT_IN_CHAIN: UNTRUSTED,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: UNTRUSTED,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: UNTRUSTED,
};

/**
 * Classifies a failure to resolve a name or to connect. An unknown name may be caused by a DNS outage, so it is
 * retried.
 */
export function connectError(host: string, cause: unknown): TransferError {
  if (cause instanceof TransferError) return cause;
  const code = systemCode(cause);
  const message = UNREACHABLE[code]?.(host) ?? `${host} could not be reached (${code || 'no reason given'}).`;
  return new TransferError('transient', 'unreachable', message, { cause });
}

/** Whether the site ended the TLS handshake because it speaks none of the offered protocols. */
export function isProtocolRefusal(error: unknown): boolean {
  return error instanceof TransferError && systemCode(error.cause).endsWith('NO_APPLICATION_PROTOCOL');
}

export function stalledError(host: string, hasResponded: boolean): TransferError {
  const message = `${host} ${hasResponded ? 'stopped sending data' : 'did not respond in time'}.`;
  return new TransferError('transient', 'stalled', message);
}

export function connectionLostError(host: string, hasResponded: boolean): TransferError {
  const message = `The connection to ${host} was lost before ${hasResponded ? 'the file was complete' : 'the site responded'}.`;
  return new TransferError('transient', 'connection_lost', message);
}

/** Classifies a failed TLS handshake. */
export function handshakeError(host: string, cause: unknown): TransferError {
  const code = systemCode(cause);
  const fault =
    CERTIFICATE_FAULTS[code] ??
    (/CERT|_CA$|INVALID_PURPOSE/.test(code) && !code.includes('ALERT') ? `is not valid (${code})` : null);
  if (fault)
    return new TransferError('permanent', 'tls_error', `The security certificate of ${host} ${fault}.`, { cause });
  if (['ERR_SSL_WRONG_VERSION_NUMBER', 'ERR_SSL_PACKET_LENGTH_TOO_LONG'].includes(code)) {
    return new TransferError(
      'permanent',
      'tls_error',
      `${host} does not support HTTPS on this port. Try the link with http://.`,
      { cause },
    );
  }
  if (code.startsWith('ERR_SSL_') || code === 'EPROTO') {
    const kind = code.endsWith('INTERNAL_ERROR') ? 'transient' : 'permanent';
    return new TransferError(kind, 'tls_error', `A secure connection to ${host} could not be established (${code}).`, {
      cause,
    });
  }
  return connectError(host, cause);
}
