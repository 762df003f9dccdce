// Presents a transfer in aria2's download format, in which all numbers are strings.

import type { DefaultLocation, ErrorCode, Transfer } from '@towline/shared';
import { MiB } from '../../lib/bytes.ts';
import { dirOf } from './download-dirs.ts';

const PIECE_BYTES = MiB;
const REMOVED_ERROR_CODE = 31;
/** A failed DNS lookup is recognized by its message, because a stored failure keeps no other detail of its cause. */
const NAME_NOT_FOUND = /No site named|could not be looked up/;

const BY_CODE: Partial<Record<ErrorCode, number>> = {
  stalled: 2,
  source_missing: 3,
  not_there: 3,
  unreachable: 6,
  connection_lost: 6,
  tls_error: 6,
  proxy_error: 6,
  disk_full: 9,
  quota_exceeded: 9,
  name_taken: 13,
  http_error: 22,
  bad_response: 22,
  web_page: 22,
  too_many_redirects: 23,
  auth_failed: 24,
  password_needed: 24,
  checksum_mismatch: 32,
};
const BY_HTTP_STATUS: Record<number, number> = { 401: 24, 404: 3, 410: 3, 429: 29, 503: 29, 504: 2 };

type Status = 'active' | 'waiting' | 'paused' | 'error' | 'complete' | 'removed';
type Uri = { uri: string; status: 'used' | 'waiting' };

export function stateOf({ status, paused }: Pick<Transfer, 'status' | 'paused'>): Status {
  if (status === 'queued' || status === 'prepared') return paused ? 'paused' : 'waiting';
  return (
    { running: 'active', committing: 'active', done: 'complete', failed: 'error', cancelled: 'removed' } as const
  )[status];
}

function errorCodeOf({ error, status }: Transfer): number {
  if (!error) return status === 'cancelled' ? REMOVED_ERROR_CODE : 0;
  if (error.code === 'unreachable' && NAME_NOT_FOUND.test(error.message)) return 19;
  return (error.code === 'http_error' && BY_HTTP_STATUS[error.httpStatus ?? 0]) || (BY_CODE[error.code] ?? 1);
}

/**
 * Mirrors are omitted, because they may contain logins. The link of an ended download is always `used`, even if the
 * download never started, because Aria2App restarts a download from its `used` links.
 */
export function urisOf({ url, attempts, endedAt }: Transfer): Uri[] {
  return [{ uri: url, status: attempts > 0 || endedAt ? 'used' : 'waiting' }];
}

export function filesOf(transfer: Transfer, defaultLocation: DefaultLocation): object[] {
  const { name, bytes, totalBytes } = transfer;
  const sizes = { length: String(totalBytes ?? 0), completedLength: String(bytes) };
  return [
    {
      index: '1',
      path: `${dirOf(defaultLocation, transfer)}/${name}`,
      ...sizes,
      selected: 'true',
      uris: urisOf(transfer),
    },
  ];
}

export function speedsOf({ phase, bytesPerSecond }: Transfer): { download: number; upload: number } {
  const speed = Math.round(bytesPerSecond ?? 0);
  return phase === 'fetching' ? { download: speed, upload: 0 } : { download: 0, upload: speed };
}

/** Returns only the fields in `keys`, or all fields if `keys` is empty. */
export function downloadOf(transfer: Transfer, defaultLocation: DefaultLocation, keys: string[] = []): object {
  const { id, bytes, totalBytes, sentBytes, connections, error, endedAt } = transfer;
  const speeds = speedsOf(transfer);
  const all = {
    gid: id,
    status: stateOf(transfer),
    totalLength: String(totalBytes ?? 0),
    completedLength: String(bytes),
    uploadLength: String(sentBytes ?? 0),
    downloadSpeed: String(speeds.download),
    uploadSpeed: String(speeds.upload),
    connections: String(connections),
    dir: dirOf(defaultLocation, transfer),
    pieceLength: String(PIECE_BYTES),
    numPieces: String(Math.ceil((totalBytes ?? 0) / PIECE_BYTES)),
    files: filesOf(transfer, defaultLocation),
    ...(endedAt && { errorCode: String(errorCodeOf(transfer)), errorMessage: error?.message ?? '' }),
  };
  return keys.length === 0 ? all : Object.fromEntries(Object.entries(all).filter(([key]) => keys.includes(key)));
}
