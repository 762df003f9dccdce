import type { Services } from '../../api/services.ts';
import { NextcloudAccounts } from '../../nextcloud/nextcloud-accounts.ts';
import { NextcloudApp } from '../../nextcloud/nextcloud-app.ts';
import { NextcloudStore } from '../../nextcloud/nextcloud-store.ts';
import type { Foundation } from './foundation.ts';

/** Towline's side of its Nextcloud app. */
export function wireNextcloud(
  { queue: { database }, box, log, node: { withLock }, network: { http }, shutdown }: Foundation,
  { users, credentials, connections, defaults }: Pick<Services, 'users' | 'credentials' | 'connections' | 'defaults'>,
): Pick<Services, 'nextcloudStore' | 'nextcloudAccounts' | 'nextcloudApp'> {
  const store = new NextcloudStore(database, box);
  const accounts = new NextcloudAccounts({ database, http, users, connections, defaults, withLock, shutdown });
  return {
    nextcloudStore: store,
    nextcloudAccounts: accounts,
    nextcloudApp: new NextcloudApp({ database, box, http, log, store, accounts, credentials }),
  };
}
