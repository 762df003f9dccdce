/**
 * The right to use one connection to a site, which the downloads of one set share. Requests with a slot use HTTP/2
 * where the site offers it, and then run concurrently. Over HTTP/1.1 they run one after another.
 */
export class ConnectionSlot {
  /** Whether the latest response arrived over HTTP/2. Null before the first response. */
  isMultiplexed: boolean | null = null;
}
