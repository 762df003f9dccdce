import { expect, test } from 'vitest';
import {
  button,
  chooseAction,
  dialogOf,
  openPage,
  openSettings,
  openSignedIn,
  paste,
  signIn,
} from '../support/browser.ts';
import { tempFolder } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

test('an admin is warned before demoting a user, and the demoted user can still download from an open page', async () => {
  const { server } = await startInProcess();
  const bob = await server.addUser('bob', { admin: true });
  await bob.call('addConnection', { body: { name: 'media', type: 'folder', root: tempFolder() } });
  await bob.call('changeDefaultLocation', { body: { destination: 'media', folder: '' } });
  const [{ page }, { page: bobsPage }] = [await openSignedIn(server.url), await openPage()];
  await signIn(bobsPage, server.url, 'bob');

  await openSettings(page, 'Users');
  await chooseAction(page, 'bob', 'Edit');
  await dialogOf(page).getByLabel('can manage users').uncheck();
  await dialogOf(page).getByText('bob will lose “media”').waitFor();
  const refreshed = bobsPage.waitForResponse(
    async (reply) => reply.url().endsWith('/api/session') && !(await reply.json()).user.admin,
  );
  await button(dialogOf(page), 'Save').click();
  await refreshed;

  const site = await startSite((visit) => visit.file(Buffer.from('a,b')));
  await paste(bobsPage, `${site.url}/a.csv`);
  await bobsPage.keyboard.press('Enter');
  await expect.poll(() => bob.files()).toEqual(['a.csv']);
});
