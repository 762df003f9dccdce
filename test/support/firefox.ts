// Playwright supports only its own build of Firefox, so these helpers drive the stock Firefox with Puppeteer.
import puppeteer from 'puppeteer-core';
import { PASSWORD } from './account.ts';
import { requireProgram } from './processes.ts';
import { onEnd, tempFolder } from './scope.ts';

const PREFERENCES = {
  // Firefox can reach loopback by IP address, but cannot resolve any host name.
  'network.dns.disabled': true,
  'network.proxy.type': 0,
  'browser.download.folderList': 2,
  // Restore Firefox's default throttling of hidden tabs, which automation turns off.
  'dom.min_background_timeout_value': 1000,
  'dom.min_background_timeout_value_without_budget_throttling': 1000,
  'dom.timeout.enable_budget_timer_throttling': true,
};

/** Opens a signed-in tab and a blank tab. An uncaught error in the page fails the test. */
export async function openInFirefox(url) {
  const downloads = tempFolder();
  const browser = await puppeteer.launch({
    browser: 'firefox',
    executablePath: requireProgram('firefox-esr', 'firefox'),
    extraPrefsFirefox: { ...PREFERENCES, 'browser.download.dir': downloads },
    defaultViewport: { width: 1280, height: 800 },
  });
  onEnd(() => browser.close());
  const [[blank], page] = [await browser.pages(), await browser.newPage()];
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  onEnd(() => {
    if (errors.length > 0) throw new Error(errors.join('\n'));
  });
  const shows = (text) =>
    page.waitForFunction((wanted) => document.body.textContent.includes(wanted), { polling: 100 }, text);

  await page.goto(url);
  await page.waitForSelector('[name="name"]');
  await page.type('[name="name"]', 'ann');
  await page.type('[name="password"]', `${PASSWORD}\n`);
  await shows('Download now');
  return { page, blank, downloads, shows };
}

/** Pastes through the real clipboard into the focused element. */
export async function pasteInFirefox(page, text) {
  await page.evaluate((given) => {
    const copy = (event) => {
      event.clipboardData.setData('text/plain', given);
      event.preventDefault();
    };
    document.addEventListener('copy', copy, { once: true });
  }, text);
  await page.keyboard.down('Control');
  for (const key of ['c', 'v']) await page.keyboard.press(key);
  await page.keyboard.up('Control');
}
