import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { VIEWER_LEASE_MS } from '@towline/shared';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { PASSWORD } from '../support/account.ts';
import { chromiumPath, OFFLINE } from '../support/browser.ts';
import { KiB, MiB, noise } from '../support/bytes.ts';
import { openInFirefox, pasteInFirefox } from '../support/firefox.ts';
import { freePort, launch, requireProgram, untilListening } from '../support/processes.ts';
import { onEnd, tempFolder, until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { startProgram } from '../support/towline.ts';

const HIDDEN_FOR_MS = 180_000;

/**
 * Starts a windowed Chromium with its default throttling of hidden tabs. Playwright would disable the throttling and
 * make every tab appear visible.
 */
async function startStockChromium() {
  const screen = launch(requireProgram('Xvfb'), ['-displayfd', '1', '-nolisten', 'tcp'], { endWith: 'SIGTERM' });
  const display = await until('a display', () => screen.stdout.trim());
  const port = await freePort();
  const quiet = [
    '--no-first-run',
    '--disable-gpu',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
    ...OFFLINE,
  ];
  const asRoot = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
  const args = [
    ...quiet,
    ...asRoot,
    `--remote-debugging-port=${port}`,
    `--user-data-dir=${tempFolder()}`,
    'about:blank',
  ];
  await untilListening(
    port,
    launch(chromiumPath(), args, { env: { ...process.env, DISPLAY: `:${display}` }, endWith: 'SIGTERM' }),
  );
  return async (url) => (await fetch(`http://127.0.0.1:${port}/json/new?${url}`, { method: 'PUT' })).json();
}

/** Attaches the debugger only for this call, because an attached debugger keeps a tab awake. */
async function evaluate(tab, expression) {
  const socket = new WebSocket(tab.webSocketDebuggerUrl);
  onEnd(() => socket.terminate());
  await once(socket, 'open');
  socket.send(
    JSON.stringify({
      id: 1,
      method: 'Runtime.evaluate',
      params: { expression, awaitPromise: true, returnByValue: true },
    }),
  );
  const [reply] = await once(socket, 'message');
  socket.close();
  return JSON.parse(reply).result?.result.value;
}

test('a Chromium tab that is hidden for three minutes keeps its download running', {
  timeout: 2 * HIDDEN_FOR_MS,
}, async () => {
  const { server, ann } = await startProgram({ TOWLINE_REDIS_URL: undefined });
  // The download is slow enough that its percentage never changes. Each change of a tab's title briefly suspends its
  // throttling.
  const site = await startSite((visit) => visit.file(noise(64 * MiB), { ranges: false, rate: KiB }));
  const openTab = await startStockChromium();
  const tab = await openTab(server.url);
  await until('the page', () => evaluate(tab, `Boolean(document.querySelector('form'))`));
  const login = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ name: 'ann', password: PASSWORD }),
  };
  await evaluate(
    tab,
    `fetch('api/session', ${JSON.stringify(login)}).then(() => { location.hash = '#/add?url=${site.url}/a.bin'; location.reload(); })`,
  );
  await until('the form', () => evaluate(tab, `document.body?.innerText.includes('Download now')`));
  await evaluate(
    tab,
    `document.querySelector('form').requestSubmit(); window.ticks = []; setInterval(() => window.ticks.push(Date.now()), 2000)`,
  );
  await until('the download', () => site.open === 1);

  await openTab('about:blank');
  await sleep(HIDDEN_FOR_MS);

  // The gaps in the page's own timer prove that throttling was strong enough to lose a lease renewed by that timer.
  const [visibility, ticks] = await evaluate(tab, '[document.visibilityState, window.ticks]');
  expect(visibility).toBe('hidden');
  expect(Math.max(...ticks.map((at, index) => (ticks[index + 1] ?? Date.now()) - at))).toBeGreaterThan(VIEWER_LEASE_MS);
  expect((await ann.call('list', { query: {} })).items).toMatchObject([
    { status: 'running', mode: 'immediate', attempts: 1 },
  ]);
});

test('a Firefox tab that is hidden for three minutes keeps its download running', {
  timeout: 2 * HIDDEN_FOR_MS,
}, async () => {
  const { server, ann } = await startProgram({ TOWLINE_REDIS_URL: undefined });
  const site = await startSite((visit) => visit.file(noise(64 * MiB), { ranges: false, rate: KiB }));
  const { page, blank } = await openInFirefox(server.url);
  await pasteInFirefox(page, `${site.url}/a.bin`);
  await page.keyboard.press('Enter');
  await until('the download', () => site.open === 1);
  await blank.bringToFront();
  await sleep(HIDDEN_FOR_MS);
  expect([
    await page.evaluate(() => document.visibilityState),
    (await ann.call('list', { query: {} })).items,
  ]).toMatchObject(['hidden', [{ status: 'running', mode: 'immediate', attempts: 1 }]]);
});
