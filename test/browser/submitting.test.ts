import { expect, test } from 'vitest';
import {
  accessibilityFaults,
  button,
  errorBeside,
  fillIn,
  hasFocus,
  linkField,
  paste,
  rowOf,
} from '../support/browser.ts';
import { hashOf } from '../support/bytes.ts';
import { startRedis } from '../support/redis.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { FILE, sendQuarterThenStall, sendWholeFile, setUp } from './page-setup.ts';

const SUBMISSION = /^POST \/api\/transfers\/batch/;
const links = (site, count) => Array.from({ length: count }, (_, number) => `${site.url}/${number}.bin`).join('\n');
const expectLinkFieldEmpty = (page) => expect.poll(() => linkField(page).inputValue()).toBe('');
const withRedis = async () => ({ TOWLINE_REDIS_URL: (await startRedis()).url });

async function pasteOver(page, text) {
  await linkField(page).selectText();
  await paste(page, text);
}

test('after a lost reply, pressing Queue again creates no duplicates even if the list has grown, but a later paste is a new download', async () => {
  const { page, ann, site, relay } = await setUp();
  relay.cutsReplyTo = SUBMISSION;
  await paste(page, links(site, 3));
  await button(page, 'Queue').click();
  await page.getByText('Your links are still in the field').waitFor();
  expect([await ann.count(), await linkField(page).inputValue()]).toEqual([3, links(site, 3)]);

  relay.cutsReplyTo = null;
  await linkField(page).fill(`${site.url}/first.bin\n${links(site, 3)}`);
  await button(page, 'Queue').click();
  await expectLinkFieldEmpty(page);
  expect(await ann.count()).toBe(4);
  await fillIn(page, { 'Paste a link': links(site, 1) }, 'Queue');
  await expect.poll(() => ann.files()).toEqual(['0 (1).bin', '0.bin', '1.bin', '2.bin', 'first.bin']);
});

test('reloading before the reply keeps the links in the field, and Download now then starts each link once', async () => {
  const { page, ann, site, relay } = await setUp(sendWholeFile, await withRedis());
  relay.swallowsReplyTo = SUBMISSION;
  await fillIn(page, { 'Paste a link': links(site, 24) }, 'Download now');
  await until('the reply', () => relay.lostReplies);
  relay.swallowsReplyTo = null;
  page.on('dialog', (question) => question.accept());
  await page.reload();
  await page.getByText('You left the page before Towline had confirmed').waitFor();
  expect(await linkField(page).inputValue()).toBe(links(site, 24));
  await button(page, 'Download now').click();
  await expect.poll(() => ann.count('done')).toBe(24);
  expect([await ann.count(), site.visits.length]).toEqual([24, 24]);
});

test('reloading right after Download now leaves all links in one cancelled row, so that they can be retried', async () => {
  const { page, ann, site } = await setUp(sendQuarterThenStall, await withRedis());
  await fillIn(page, { 'Paste a link': links(site, 24) }, 'Download now');
  await expectLinkFieldEmpty(page);
  await page.reload();
  await rowOf(page, /Cancelled.*0.of 24.files.*The browser tab was closed/s).waitFor();
  expect([await ann.count('cancelled'), await linkField(page).inputValue()]).toEqual([24, '']);
});

test('an unresponsive server is reported within seconds, the link stays in the field, and the notice clears when the server is back', async () => {
  const { page, ann, site, relay } = await setUp((visit) => visit.file(FILE, { rate: visit.number === 1 && 4000 }));
  await ann.queue(`${site.url}/slow.bin`);
  await rowOf(page, /kB\/s · .* left/).waitFor();
  relay.isSilent = true;
  await fillIn(page, { 'Paste a link': `${site.url}/a.bin` }, 'Queue');
  await page.getByText('Sending…').waitFor();
  const outage = page.getByRole('alert').filter({ hasText: /Cannot reach Towline.*last updated at \d+:\d\d UTC/ });
  await outage.waitFor();
  expect(await rowOf(page, 'slow.bin').innerText()).toMatch(
    /Last known: Downloading · \S+\sk?B of 410\skB · to My files\n/,
  );
  expect([await page.title(), await accessibilityFaults(page)]).toEqual(['No connection · Towline', []]);
  await page.getByText('Your links are still in the field').waitFor();

  relay.isSilent = false;
  await outage.waitFor({ state: 'detached', timeout: 40_000 });
  await rowOf(page, /kB\/s · .* left/).waitFor();
  await button(page, 'Queue').click();
  await expect.poll(() => ann.files()).toEqual(['a.bin']);
});

test('headers, name and checksum apply only to the link that they were entered with', async () => {
  const [{ page, ann, site }, other] = [await setUp(), await startSite(sendWholeFile)];
  const command = `curl '${site.url}/a.bin' -b 'session=secret' -o private.bin`;
  await paste(page, command);
  await page.getByLabel('Checksum').fill(hashOf(Buffer.from('another file')));
  await pasteOver(page, `${other.url}/b.bin`);
  expect(await page.getByLabel('Headers').inputValue()).toBe('');
  await page.keyboard.press('Enter');
  await expectLinkFieldEmpty(page);

  // Correct a typo in the link, and then add a second link.
  await paste(page, command.replace('a.bin', 'a.binn'));
  await page.keyboard.press('Backspace');
  await paste(page, `${other.url}/c.bin`);
  expect(await page.getByText(`Only for ${site.url}/a.bin.`).count()).toBe(2);
  await button(page, 'Queue').click();
  await expect.poll(() => ann.files()).toEqual(['b.bin', 'c.bin', 'private.bin']);
  const cookies = [site, other].map(({ visits }) => visits.map(({ headers }) => headers.cookie));
  expect(cookies).toEqual([['session=secret'], [undefined, undefined]]);
});

test('correcting a link keeps its options; if the edit could be a different link, the page says so and offers to apply them', async () => {
  const [{ page, ann, site }, other] = [await setUp(), await startSite(sendWholeFile)];
  await button(page, 'Options').click();
  await page.getByLabel('Headers').fill('Cookie: id=1');
  await linkField(page).pressSequentially(`${site.url}/typed.bin`);
  await linkField(page).selectText();
  await page.keyboard.press('Delete');
  await paste(page, `${other.url}/a.zip`);
  await page.getByText('for another link, so they are not used: headers.').waitFor();
  await button(page, 'Use for this link').click();

  await linkField(page).press('End');
  await page.keyboard.press('Control+Backspace');
  await page.keyboard.insertText('bin?token=');
  await paste(page, 'abc123');
  await page.keyboard.press('Enter');
  await expect.poll(() => ann.count('done')).toBe(1);
  expect(other.visits).toMatchObject([
    { path: expect.stringMatching(/bin\?token=abc123$/), headers: { cookie: 'id=1' } },
  ]);
});

test('a link that is cleared from the field after a lost reply is a new download when it is entered again', async () => {
  const { page, ann, site, relay } = await setUp();
  relay.cutsReplyTo = SUBMISSION;
  await fillIn(page, { 'Paste a link': links(site, 1) }, 'Queue');
  await page.getByText('Your links are still in the field').waitFor();
  relay.cutsReplyTo = null;
  await linkField(page).clear();
  await fillIn(page, { 'Paste a link': links(site, 1) }, 'Queue');
  await expect.poll(() => ann.count()).toBe(2);
});

test('a name typed earlier is not applied to a list, and the page reports that the valid lines were queued', async () => {
  const { page, ann, site } = await setUp();
  await linkField(page).fill(`${site.url}/earlier.bin`);
  await button(page, 'Options').click();
  await page.getByLabel('File name', { exact: true }).fill('mine.bin');
  await pasteOver(page, `${site.url}/a.bin\nnot a link`);
  await button(page, 'Queue').click();
  await page.getByText('1 link queued. 1 line cannot be used').waitFor();
  await expect.poll(() => ann.files()).toEqual(['a.bin']);
});

test('two links pasted one after the other get separate lines, unless the second is a query value of the first', async () => {
  const { page, site } = await setUp();
  for (const text of [`${site.url}/a`, `${site.url}/get?url=`, `${site.url}/b`]) await paste(page, text);
  await page.getByText('2 links ready.').waitFor();
  expect(await linkField(page).inputValue()).toBe(`${site.url}/a\n${site.url}/get?url=${site.url}/b`);
});

test('an incomplete or past start time is refused, and a valid start time survives a pause', async () => {
  const { page, ann, site } = await setUp(sendWholeFile, await withRedis());
  await linkField(page).fill(`${site.url}/a.bin`);
  await button(page, 'Options').click();
  const time = page.getByLabel('Start at');
  await time.pressSequentially('01');
  await button(page, 'Options').click();
  await button(page, 'Queue').click();
  expect([await errorBeside(time), await hasFocus(time)]).toEqual(['This field is incomplete.', true]);
  await fillIn(page, { 'Start at': '2020-01-01T22:00' }, 'Queue');
  expect([await errorBeside(time), await ann.count()]).toEqual([
    expect.stringContaining('This time is in the past'),
    0,
  ]);

  await fillIn(page, { 'Start at': '2999-01-01T22:00' }, 'Queue');
  await button(page, 'Pause: a.bin').click();
  await rowOf(page, 'Set to start at 1 Jan 2999, 22:00 UTC').waitFor();
  await button(page, 'Resume: a.bin').click();
  await rowOf(page, 'Starts at 1 Jan 2999, 22:00 UTC').waitFor();
  expect(site.visits).toEqual([]);
});
