import { dialogOf, openSignedIn } from '../support/browser.ts';
import { KiB, noise } from '../support/bytes.ts';
import { startPageRelay } from '../support/page-relay.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

export const FILE = noise(400 * KiB);
export const LATER = { startAt: '2999-01-01T22:00:00Z' };

export const whole = (visit) => visit.file(FILE);
/** Sends a quarter, and then nothing. A request for the rest gets it. */
export const stalling = (visit, options) =>
  visit.file(FILE, { fault: !visit.from && { at: 100 * KiB, kind: 'stall' }, ...options });

/** A server, a site, and a signed-in page that reaches the server through a relay. */
export async function setUp(answer = whole, settings = {}) {
  const { server, ann } = await startInProcess(settings);
  const [site, relay] = [await startSite(answer), await startPageRelay(server.url)];
  const opened = await openSignedIn(relay.url);
  return { server, ann, site, relay, ...opened, dialog: dialogOf(opened.page) };
}

/** A server with Redis, and a signed-in page that reaches the server directly. */
export async function setUpWithRedis() {
  const { server, ann } = await startInProcess({ TOWLINE_REDIS_URL: undefined });
  const { page } = await openSignedIn(server.url);
  return { ann, page, dialog: dialogOf(page) };
}
