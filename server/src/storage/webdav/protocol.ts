import { invalidField, isNextcloud, type SettingsOf } from '@towline/shared';
import { encodePath } from '../../model/remote-path.ts';
import { withTemporaryFiles } from '../remote/file-tree.ts';
import type { Protocol } from '../remote/protocol.ts';
import { DavClient } from './dav-client.ts';
import { nextcloudRemote } from './nextcloud.ts';
import { WebdavTree } from './webdav-tree.ts';

export const webdav: Protocol<SettingsOf<'webdav'>> = {
  async open(settings, { http }) {
    const dav = new DavClient(http, {
      ...settings,
      url: settings.url + encodePath(settings.root && `${settings.root}/`),
    });
    const remote = nextcloudRemote(dav, settings) ?? withTemporaryFiles(new WebdavTree(dav), settings.temporaryName);
    return Object.assign(remote, { listsConcurrently: true });
  },
  check({ url, username, password, temporaryName }) {
    if (username && !password) throw invalidField('password', 'Enter the password.');
    if (isNextcloud(url) && /\.(file)?part$/.test(temporaryName))
      throw invalidField('temporaryName', 'Nextcloud does not accept names that end in .part or .filepart.');
  },
};
