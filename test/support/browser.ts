import axe from 'axe-core';
import { type Browser, chromium } from 'playwright-core';
import { vi } from 'vitest';
import { PASSWORD } from './account.ts';
import { FULL_MATRIX } from './matrix.ts';
import { requireProgram } from './processes.ts';
import { onEnd, until } from './scope.ts';

/**
 * These flags let Chromium resolve only loopback addresses, so that neither a page nor the browser itself reaches the
 * network.
 */
export const OFFLINE = [
  '--disable-quic',
  '--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE 127.0.0.2',
  '--no-proxy-server',
];

const FULL_CHROMIUM = ['chromium', 'chromium-browser', 'google-chrome'];

/** A Chromium that can show a window. */
export function chromiumPath() {
  return requireProgram(...FULL_CHROMIUM);
}

/** The headless shell is preferred, because a full Chromium draws a window with a toolbar for every test. */
function launchOptions() {
  return {
    executablePath: requireProgram('chromium-headless-shell', ...FULL_CHROMIUM),
    // A test's page does not live long enough to gain from the optimising compilers.
    args: [...OFFLINE, '--disable-gpu', '--disable-software-rasterizer', '--js-flags=--no-maglev --no-turbofan'],
  };
}

let workerBrowser: Promise<Browser> | undefined;

/** The tests of one worker share a browser, which exits with the worker. Each page has its own cookies and storage. */
async function sharedBrowser() {
  workerBrowser ??= chromium.launch({ ...launchOptions(), handleSIGTERM: false });
  const browser = await workerBrowser;
  onEnd(() => Promise.all(browser.contexts().map((context) => context.close())));
  return browser;
}

/** A browser that ends with the test, for a test that kills it. */
export async function startBrowser() {
  const server = await chromium.launchServer({ ...launchOptions(), host: '127.0.0.1' });
  onEnd(() => server.kill());
  return { browser: await chromium.connect(server.wsEndpoint()), kill: () => server.kill() };
}

export async function signIn(page, url, name = 'ann', password = PASSWORD) {
  await page.goto(url);
  await page.getByLabel('User name').fill(name);
  await page.getByLabel('Password').fill(password);
  await page.keyboard.press('Enter');
  await page.getByRole('navigation', { name: 'Pages' }).waitFor();
}

/** A page in a new browser context. An uncaught error in it, or a breach of its security policy, fails the test. */
export async function openPage({ browser, ...options } = {}) {
  browser ??= await sharedBrowser();
  const context = await browser.newContext({ locale: 'en-GB', timezoneId: 'UTC', reducedMotion: 'reduce', ...options });
  context.setDefaultTimeout(20_000);
  const errors = [];
  context.on('weberror', (event) => errors.push(event.error().stack));
  context.on('console', (message) => message.text().includes('Content Security Policy') && errors.push(message.text()));
  onEnd(() => {
    if (errors.length > 0) throw new Error(errors.join('\n'));
  });
  return { page: await context.newPage(), context };
}

/** Gets the cookie from the API, which is faster than the form. For a host name use `signIn`, as only the browser maps names. */
export async function openSignedIn(url, options) {
  const opened = await openPage(options);
  await opened.context.request.post(new URL('api/session', url).href, {
    data: { name: 'ann', password: PASSWORD },
    headers: { origin: new URL(url).origin },
    failOnStatusCode: true,
  });
  await opened.page.goto(url);
  await opened.page.getByRole('navigation', { name: 'Pages' }).waitFor();
  return opened;
}

/** Pastes through the clipboard into the focused element, as a user would. */
export async function paste(page, text) {
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.evaluate((given) => navigator.clipboard.writeText(given), text);
  await page.keyboard.press('ControlOrMeta+V');
}

export const PHONE = { width: 375, height: 667 };

export const linkField = (page) => page.getByRole('textbox', { name: 'Paste a link' });
export const button = (scope, name) => scope.getByRole('button', { name, exact: true });
export const rowOf = (page, text) => page.getByRole('main').getByRole('listitem').filter({ hasText: text });
export const dialogOf = (page) => page.getByRole('dialog').last();

/** Opens a page from the navigation, or from its menu "More" if the user does not use that page yet. */
export async function goTo(page, name) {
  const link = page.getByRole('navigation', { name: 'Pages' }).getByRole('link', { name: new RegExp(`^${name}`) });
  await page.getByRole('navigation', { name: 'Pages' }).waitFor();
  const attempt = { timeout: 3000 };
  // A link moves from the menu to the navigation when the user's first item is loaded, even while the menu is open.
  await vi.waitFor(
    async () => {
      if (await page.getByRole('menu').isVisible()) await page.keyboard.press('Escape');
      if (await link.isVisible()) return link.click(attempt);
      await button(page, 'More').click(attempt);
      await page.getByRole('menuitem', { name }).click(attempt);
    },
    { timeout: 20_000 },
  );
}

export async function openSettings(page, section) {
  await goTo(page, 'Settings');
  await page.getByRole('navigation', { name: 'Settings' }).getByRole('link', { name: section }).click();
}

/** Chooses an action from the menu of the row with this name. */
export async function chooseAction(page, name, action) {
  await button(page, `Actions: ${name}`).click();
  await page.getByRole('menuitem', { name: action, exact: true }).click();
}

/** Returns the actions in the menu of the row with this name. */
export async function actionsOf(page, name) {
  await button(page, `Actions: ${name}`).click();
  await page.getByRole('menu').waitFor();
  const actions = await page.getByRole('menuitem').allInnerTexts();
  await page.keyboard.press('Escape');
  return actions;
}

/** Selects or deselects a row of the file tree. */
export const toggleFile = (dialog, name) => dialog.getByRole('row', { name }).click();

export async function openTab(page, name) {
  await goTo(page, 'Status');
  await page.getByRole('navigation', { name: 'Status' }).getByRole('link', { name }).click();
}

export const hasFocus = (control) => control.evaluate((element) => element === document.activeElement);

/** Waits for the error message next to a field, and returns its text. */
export const errorBeside = (field) =>
  field.locator('xpath=ancestor::div[@class="field"][1]').getByRole('alert').innerText();

export async function fillIn(scope, values, submitLabel) {
  for (const [label, value] of Object.entries(values)) await scope.getByLabel(label, { exact: true }).fill(value);
  await button(scope, submitLabel).click();
}

export async function downloadNow(page, url) {
  await linkField(page).fill(url);
  await button(page, 'Download now').click();
}

/** Only the violations leave the page, because describing and copying all that passes takes longer than the check. */
async function axeFaults(page, label) {
  const violations = await page.evaluate(
    async () => (await window.axe.run({ resultTypes: ['violations'] })).violations,
  );
  return violations.map(({ id, nodes }) => `${label}: ${id} at ${nodes[0].html}`);
}

/**
 * What axe finds wrong in light on a desktop, and whether the page is too wide for a phone. The full matrix also runs
 * axe in dark on the phone.
 */
export async function accessibilityFaults(page) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  const faults = [];
  for (const [colorScheme, width] of [
    ['dark', 360],
    ['light', 1280],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 720 });
    if (FULL_MATRIX || colorScheme === 'light') faults.push(...(await axeFaults(page, colorScheme)));
    // An open menu moves to its new position one frame after the window has been resized.
    const fits = () => page.evaluate(() => document.documentElement.scrollWidth <= window.innerWidth);
    await until('the page to fit', fits, { seconds: 5 }).catch(() => faults.push(`too wide for ${width} pixels`));
  }
  return faults;
}
