import pg from 'pg';
import { z } from 'zod';

/**
 * The sending node and the channel of notifications. The channel name is unguessable, because any role that can connect
 * may listen on any channel.
 */
export interface NotificationAddress {
  channelName: string;
  nodeId: string;
}

/** PostgreSQL limits a payload to 8,000 bytes, and the envelope uses some of them. */
const MAX_BYTES = 7800;

export const notificationSchema = z.object({ from: z.string(), topic: z.string(), items: z.array(z.unknown()) });

/**
 * Returns the SQL that sends these items in as few notifications as possible. An item that does not fit in one
 * notification is dropped.
 */
export function buildNotifySql(
  { channelName, nodeId }: NotificationAddress,
  topic: string,
  items: readonly unknown[],
): string {
  const batches: unknown[][] = [];
  let bytes = MAX_BYTES;
  for (const item of items) {
    const size = Buffer.byteLength(JSON.stringify(item)) + 1;
    if (size > MAX_BYTES) continue;
    if (bytes + size > MAX_BYTES) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1)?.push(item);
    bytes += size;
  }
  const payloads = batches.map((batch) => pg.escapeLiteral(JSON.stringify({ from: nodeId, topic, items: batch })));
  return payloads.map((payload) => `notify ${pg.escapeIdentifier(channelName)}, ${payload};`).join('');
}
