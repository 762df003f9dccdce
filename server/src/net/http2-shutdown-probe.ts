import type { ClientHttp2Session } from 'node:http2';
import type { Socket } from 'node:net';

const CHECK_EVERY_MS = 500;

/**
 * After a frame that cannot be decoded, Node sends GOAWAY and stops using the socket, but emits no event. Such a session
 * writes nothing more. So a session that has written something and then gone quiet is asked to send a PING, and
 * `onShutdown` is called if no bytes are written.
 */
export function probeForShutdown(
  session: ClientHttp2Session,
  socket: Socket,
  hasRequests: () => boolean,
  onShutdown: () => void,
): void {
  let written = 0;
  let state: 'active' | 'probing' | 'alive' = 'alive';
  function check(): void {
    if (session.destroyed || socket.destroyed) return void clearInterval(timer);
    const hasWritten = socket.bytesWritten > written;
    written = socket.bytesWritten;
    if (hasWritten) state = state === 'probing' ? 'alive' : 'active';
    else if (state === 'probing') onShutdown();
    else if (state === 'active' && hasRequests() && session.ping(() => {})) state = 'probing';
  }
  const timer = setInterval(check, CHECK_EVERY_MS).unref();
}
