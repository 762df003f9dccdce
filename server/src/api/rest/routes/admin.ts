import { type adminEndpoints, invalidField, Problem } from '@towline/shared';
import { can, SERVER } from '../../../accounts/can.ts';
import { isoTime } from '../../../lib/clock.ts';
import type { Services } from '../../services.ts';
import type { RoutesFor } from '../route.ts';

export function adminRoutes({
  users,
  teams,
  handOver,
  quotas,
  files,
  bulk,
  settings,
  restored,
  sso,
  allowsPasswords,
  log,
}: Services): RoutesFor<typeof adminEndpoints> {
  function checkPasswordIsUsable(password: string | undefined): void {
    if (password !== undefined && !allowsPasswords)
      throw invalidField('password', 'Password sign-in is turned off on this server. Do not set a password.');
  }

  return {
    async listUsers() {
      const withSpace = (await users.all()).map(async (user) => {
        const { usedBytes, keptBytes, quotaBytes } = await quotas.spaceOf(user);
        const { ssoName, nextcloudUser } = await users.signInMethodsOf(user);
        const serverFolders = await users.serverFoldersOf(user);
        return { ...user, usedBytes, keptBytes, quotaBytes, ssoName, nextcloudUser, serverFolders };
      });
      return { items: await Promise.all(withSpace) };
    },
    addUser({ user, body }) {
      if (body.password === undefined && allowsPasswords)
        throw invalidField('password', 'Enter a password for the account.');
      checkPasswordIsUsable(body.password);
      return users.add(user, body);
    },
    async changeUser({ user, caller, id, body }) {
      if (id === user.id && body.admin === false)
        throw new Problem('wrong_state', 'You cannot remove your own admin role. Ask another admin.');
      checkPasswordIsUsable(body.password);
      if (body.admin) await sso?.checkMayPromote(await users.withId(id));
      await users.change(user, id, body, caller.credentialId);
      if (body.quotaBytes !== undefined) await quotas.announceChange(id);
    },
    async unlinkSso({ user, caller, id }) {
      if (id !== user.id && !can(user, 'manage', SERVER)) throw new Problem('forbidden', 'Only an admin can do this.');
      if (id === user.id && !(allowsPasswords && (await users.signInMethodsOf(user)).hasPassword))
        throw new Problem(
          'wrong_state',
          'You cannot unlink single sign-on, because you would have no password to sign in with.',
        );
      await users.unlinkSso(user, id, caller.credentialId);
      await teams.syncGroupRoles(user, await users.withId(id), []);
    },
    userDependents: ({ id }) => users.dependentsOf(id),
    async removeUser({ user, id, query: { handToUser, handToTeam } }) {
      if (id === user.id) throw new Problem('wrong_state', 'You cannot remove your own account. Ask another admin.');
      const departingUser = await users.withId(id);
      const successor = handToUser ? await users.named(handToUser) : handToTeam ? await teams.named(handToTeam) : null;
      if (successor?.id === id) throw invalidField('handToUser', 'Choose a different user as the new owner.');
      if (successor) await handOver(user, id, successor.id);
      for (const team of departingUser.teams) await teams.setRole(user, team.id, departingUser.name, null);
      const dependents = await users.dependentsOf(id);
      await users.deleteDataOf(id);
      await bulk.cancelAll({ ...departingUser, teams: [] });
      await files.archiveHome(departingUser);
      await users.remove(user, departingUser, dependents);
      log.info({ event: 'user.removed', user: id, by: user.id, ...dependents }, 'user removed');
    },
    resumeRestored: async () => ({ count: await restored.decide('resume') }),
    cancelRestored: async () => ({ count: await restored.decide('cancel') }),
    oldestHistory: async () => ({ endedAt: isoTime(await bulk.oldestEnd()) }),
    settings: () => settings.refresh(),
    async changeSettings({ user, body }) {
      const changed = await settings.change(user, body);
      if (body.historyDays) await bulk.deleteOlderThan(body.historyDays);
      return changed;
    },
  };
}
