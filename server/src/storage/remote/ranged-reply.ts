import type { RemoteBytes } from '../../model/remote.ts';
import type { HttpResponse } from '../../net/http-exchange.ts';
import { firstHeader } from '../../net/http-headers.ts';

export function rangeHeaderFrom(start: number): Record<string, string> {
  return start > 0 ? { range: `bytes=${start}-` } : {};
}

/** The start offset is taken from the reply, because a server may ignore the range and send the whole file. */
export function toRemoteBytes({ status, headers, body, close }: HttpResponse): RemoteBytes {
  const start = status === 206 ? Number(/\d+/.exec(firstHeader(headers, 'content-range') ?? '')?.[0]) : 0;
  return { start, body, close };
}
