import { type nextcloudEndpoints, Problem } from '@towline/shared';
import { can, SERVER } from '../../../accounts/can.ts';
import { anonymousAuthor } from '../../identify.ts';
import type { Services } from '../../services.ts';
import { disconnectSignal, type RoutesFor } from '../route.ts';

export function nextcloudRoutes(services: Services): RoutesFor<typeof nextcloudEndpoints> {
  const { nextcloudStore, nextcloudApp, nextcloudAccounts, users, allowsPasswords, clock } = services;
  return {
    getNextcloud: async () => ({ settings: await nextcloudStore.settings() }),
    setNextcloud: async ({ user, body }) => ({
      secret: await nextcloudStore.set(user, body.address, body.group, body.newSecret),
    }),
    removeNextcloud: ({ user }) => nextcloudStore.remove(user),
    testNextcloud: async ({ user, body, response }) => ({
      checks: await nextcloudApp.test(user, new URL(body.page), disconnectSignal(response)),
    }),
    async createNextcloudToken({ body, request }) {
      const author = anonymousAuthor(request, clock.now(), 'sso');
      return { access: await nextcloudApp.createToken(author, body.ticket, request.headers.origin) };
    },
    async unlinkNextcloud({ user, caller, id }) {
      if (id !== user.id && !can(user, 'manage', SERVER)) throw new Problem('forbidden', 'Only an admin can do this.');
      const { hasPassword, ssoName } = await users.signInMethodsOf(user);
      if (id === user.id && !(allowsPasswords && hasPassword) && !ssoName)
        throw new Problem('wrong_state', 'You cannot unlink Nextcloud, because you would have no way to sign in.');
      await nextcloudAccounts.unlink(user, await users.withId(id), caller.credentialId);
    },
  };
}
