// Sends the requests that a browser sends when a user opens "Upload by link". It gives no consent, so it creates
// neither an account nor an app password.

import { ApiClient } from '@towline/shared';
import { z } from 'zod';
import type { DavAccount } from '../../storage/webdav/dav-client.ts';
import { type Check, expectThat } from './check.ts';

const ticketReplySchema = z.object({ ticket: z.string().optional(), refusal: z.string().optional() }).catch({});

export function dialogChecks(
  server: string,
  { username, password }: Omit<DavAccount, 'url'>,
  signal: AbortSignal,
): Check[] {
  const origin = new URL(server).origin;
  // With this header, Nextcloud needs no request token.
  const headers = {
    authorization: `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`,
    'ocs-apirequest': 'true',
  };
  const page = { policy: '', scriptPath: '', towlineUrl: '' };
  let ticket = '';

  async function loadFilesPage(): Promise<void> {
    const response = await fetch(`${server}/index.php/apps/files/`, { headers, signal, redirect: 'manual' });
    expectThat(response.status === 200, `The page returned HTTP status ${response.status}.`);
    const html = await response.text();
    const state = /id="initial-state-towline-url" value="([^"]*)"/.exec(html)?.[1];
    page.scriptPath = /src="([^"]*\/towline\/js\/[^"]*)"/.exec(html)?.[1] ?? '';
    expectThat(state && page.scriptPath, 'Enable the Towline app, and enter the set-up code in Nextcloud.');
    page.towlineUrl = z.url().parse(JSON.parse(atob(state)));
    page.policy = response.headers.get('content-security-policy') ?? '';
  }

  async function loadScript(): Promise<void> {
    const response = await fetch(new URL(page.scriptPath, origin), { signal });
    await response.body?.cancel();
    const type = response.headers.get('content-type') ?? '';
    expectThat(response.ok, `The script returned HTTP status ${response.status}.`);
    expectThat(type.includes('javascript'), `The web server must send .mjs files as text/javascript, not as ${type}.`);
  }

  async function checkPolicy(): Promise<void> {
    const allows = (directive: string, source: string): boolean =>
      page.policy.split(/[;,]/).some((rule) => rule.trim().startsWith(`${directive} `) && rule.includes(source));
    expectThat(allows('connect-src', page.towlineUrl), `The policy does not allow requests to ${page.towlineUrl}.`);
    expectThat(allows('worker-src', "'self'"), 'The policy does not allow the Web Worker for the heartbeat.');
  }

  async function fetchTicket(): Promise<void> {
    const response = await fetch(`${server}/index.php/apps/towline/ticket`, { method: 'POST', headers, signal });
    const reply = ticketReplySchema.parse(await response.json().catch(() => null));
    expectThat(reply.ticket, reply.refusal ?? `The app returned HTTP status ${response.status}.`);
    ticket = reply.ticket;
  }

  async function exchangeTicket(): Promise<void> {
    const input = { body: { ticket }, headers: { origin }, signal };
    const response = await new ApiClient(page.towlineUrl).send('createNextcloudToken', input);
    await response.body?.cancel();
    const allowedOrigin = response.headers.get('access-control-allow-origin');
    expectThat(allowedOrigin === origin, 'A proxy in front of Towline changes its CORS headers.');
  }

  return [
    ['The Files page includes the Towline app', loadFilesPage],
    ["The app's script is served", loadScript],
    ["The page's Content Security Policy allows Towline", checkPolicy],
    ['The app vouches for the user', fetchTicket],
    ['Towline accepts the user, and reaches the app', exchangeTicket],
  ];
}
