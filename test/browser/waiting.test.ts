import { expect, test } from 'vitest';
import { button, linkField, openPage, signIn } from '../support/browser.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { LATER, withTeam } from '../support/team.ts';

async function openAs(server, name) {
  const { page } = await openPage();
  await signIn(page, server.url, name);
  return page;
}

test('waiting transfers show what they are waiting for, and update when that changes', async () => {
  const { server, ann, site, send } = await withTeam({}, { kind: 'webdav' });
  const first = await send(ann, 'slow-first.pdf');
  await send(ann, 'slow-second.pdf');
  await send(ann, 'third.pdf');
  await ann.call('queueBatch', { body: { transfers: Array(2).fill({ url: `${site.url}/later.pdf`, ...LATER }) } });
  const page = await openAs(server, 'ann');
  await page.getByText('Waiting for slow-first.pdf to be delivered first').waitFor();
  await page.getByText('Starts at 1 Jan 2999').waitFor();
  await ann.call('cancel', { id: first.id });
  await page.getByText('Waiting for slow-second.pdf to be delivered first').waitFor();
});

fullMatrixTest("only a manager is offered the option to replace a file on a team's connection", async () => {
  const { server, bob, bank, site } = await withTeam({ bob: 'operator' });
  for (const name of ['part1.pdf', 'part2.pdf']) await bank.put(name, 'the only copy');
  await bob.downloadGroup({ url: `${site.url}/part[1-2].pdf`, destination: 'bank' });

  for (const [name, mayReplace] of [
    ['ann', true],
    ['bob', false],
  ]) {
    const page = await openAs(server, name);
    await page.getByTitle('Show the files').click();
    await button(page, 'Keep both: part1.pdf').waitFor();
    await expect.poll(() => page.getByRole('button', { name: /^Replace/ }).count()).toBe(mayReplace ? 3 : 0);

    await page.getByRole('button', { name: /^Options/ }).click();
    const ifExists = page.getByLabel('If the file already exists');
    await ifExists.selectOption('replace');
    await page.getByLabel('Save to').selectOption('ops/bank');
    await expect.poll(() => ifExists.inputValue()).toBe(mayReplace ? 'replace' : 'fail');
    await linkField(page).fill(`${site.url}/part[1-2].pdf`);
    await button(page, 'Choose from the files that this page links to').click();
    await page.getByLabel('If a file has changed').waitFor();
    await expect.poll(() => page.locator('option[value=replace]').count()).toBe(mayReplace ? 2 : 0);
  }
});
