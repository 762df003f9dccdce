import { type accountEndpoints, Problem } from '@towline/shared';
import { checkPasswordsAreOn, passwordLimits } from '../../password-limits.ts';
import type { Services } from '../../services.ts';
import { idempotencyKey, type RoutesFor } from '../route.ts';

export function accountRoutes({
  users,
  credentials,
  failures,
  restored,
  defaults,
  allowsPasswords,
}: Services): RoutesFor<typeof accountEndpoints> {
  return {
    changePassword: {
      before: [
        checkPasswordsAreOn({ allowsPasswords }),
        ...passwordLimits({ failures, users }, (_request, response) => response.locals.caller.user.name),
      ],
      async handle({ user, caller, body }) {
        await users.authenticate(user, user.name, body.current, 'user.password_refused').catch((error: unknown) => {
          if (!(error instanceof Problem)) throw error;
          throw new Problem('invalid_input', 'Your current password is incorrect.', [
            { field: 'current', detail: 'This is not your current password.' },
          ]);
        });
        await users.change(user, user.id, { password: body.password }, caller.credentialId);
      },
    },
    getDefaultLocation: ({ user }) => defaults.of(user),
    changeDefaultLocation: ({ user, body }) => defaults.change(user, body),
    restore: ({ user }) => restored.describe(user),
    listSessions: async ({ caller }) => ({ items: await credentials.list('session', caller) }),
    signOutElsewhere: ({ caller }) => credentials.revokeOtherSessions(caller),
    listTokens: async ({ caller }) => ({ items: await credentials.list('token', caller) }),
    async createToken({ user, body, request }) {
      const key = idempotencyKey(request);
      const { id, secret } = await credentials.issue(user, 'token', user, { ...body, idempotencyKey: key });
      return { id, token: secret };
    },
    async revokeToken({ user, id }) {
      if (!(await credentials.revoke(user, id))) throw new Problem('not_found', 'You have no token with this id.');
    },
  };
}
