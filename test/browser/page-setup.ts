import { dialogOf, openSignedIn } from '../support/browser.ts';
import { KiB, noise } from '../support/bytes.ts';
import { startPageRelay } from '../support/page-relay.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

export const FILE = noise(400 * KiB);
export const LATER = { startAt: '2999-01-01T22:00:00Z' };

export const sendWholeFile = (visit) => visit.file(FILE);
/** Sends a quarter of the file and then stalls. A range request for the rest is served normally. */
export const sendQuarterThenStall = (visit, options) =>
  visit.file(FILE, { fault: !visit.from && { at: 100 * KiB, kind: 'stall' }, ...options });

/** Starts a server and a site, and opens a signed-in page that reaches the server through a relay. */
export async function setUp(answer = sendWholeFile, settings = {}) {
  const { server, ann } = await startInProcess(settings);
  const [site, relay] = [await startSite(answer), await startPageRelay(server.url)];
  const opened = await openSignedIn(relay.url);
  return { server, ann, site, relay, ...opened, dialog: dialogOf(opened.page) };
}

/** Starts a server with Redis, and opens a signed-in page that reaches the server directly. */
export async function setUpWithRedis() {
  const { server, ann } = await startInProcess({ TOWLINE_REDIS_URL: undefined });
  const { page } = await openSignedIn(server.url);
  return { ann, page, dialog: dialogOf(page) };
}
