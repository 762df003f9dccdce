import type { ChannelSettings } from '@towline/shared';
import { orAborted } from '../lib/abort.ts';
import { TransferError } from '../model/transfer-error.ts';
import type { Dialer } from '../net/dialer.ts';
import { bodyWithLink, type Message } from './message.ts';

const IMPLICIT_TLS_PORT = 465;

/**
 * Returns advice to append to a TLS error. Matches the message text, because nodemailer replaces Node's error codes
 * with its own.
 */
function tlsAdviceFor(reason: string): string {
  const noLogin = 'leave the user name empty if the mail server needs no login.';
  if (/certificate/i.test(reason))
    return `. Towline sends a password only to a server with a trusted certificate. Add the certificate with NODE_EXTRA_CA_CERTS, or ${noLogin}`;
  return reason.includes('STARTTLS') ? `. Towline sends a password only over TLS. Try port 465, or ${noLogin}` : '';
}

export async function sendEmail(
  dialer: Dialer,
  channel: ChannelSettings<'email'>,
  message: Message,
  signal: AbortSignal,
): Promise<void> {
  const { host, port, username, password, from, to } = channel;
  // Loaded on first use, because nodemailer is large and many servers never need it.
  const { createTransport } = await import('nodemailer');
  const connection = await dialer.open({ protocol: 'smtp:', host, port }, signal);
  const transport = createTransport({
    host,
    port,
    connection,
    secure: port === IMPLICIT_TLS_PORT,
    // A password is sent only to a server with a trusted certificate. Without a login, any certificate is accepted,
    // even on port 465, so that a self-signed relay works. In that case anyone who can impersonate the relay can read
    // the alert.
    ...(username
      ? { auth: { user: username, pass: password ?? '' }, requireTLS: true, tls: { rejectUnauthorized: true } }
      : { opportunisticTLS: true, tls: { rejectUnauthorized: false } }),
  });
  const subject = message.title.startsWith('Towline') ? message.title : `Towline: ${message.title}`;
  try {
    const { rejected } = await orAborted(
      transport.sendMail({
        from,
        to,
        subject,
        text: bodyWithLink(message),
        headers: { 'auto-submitted': 'auto-generated' },
      }),
      signal,
    );
    if (rejected.length > 0)
      throw new RecipientsRefusedError(
        `${host} accepted the e-mail, but rejected these recipients: ${rejected.join(', ')}.`,
      );
  } catch (error) {
    if (error instanceof TransferError) throw error;
    const { responseCode = 0, message: reason } = error as Error & { responseCode?: number };
    throw new TransferError(
      responseCode >= 500 ? 'permanent' : 'transient',
      'remote_error',
      `${host} did not accept the e-mail: ${reason.slice(0, 300)}${username ? tlsAdviceFor(reason) : ''}`,
    );
  } finally {
    connection.destroy();
  }
}

/**
 * The server rejected some of the recipients. The other recipients have received the mail, so it must not be sent
 * again.
 */
export class RecipientsRefusedError extends TransferError {
  constructor(message: string) {
    super('permanent', 'remote_error', message);
  }
}
