import { type SsoOutcome, ssoOutcomeSchema } from '@towline/shared';

const MESSAGES: Record<SsoOutcome, string> = {
  expired: 'That sign-in had run out, or was begun in another browser. Try again.',
  refused: 'The provider did not sign you in.',
  no_group: 'Your account there is not in the group that may use Towline. Ask an admin.',
  failed: 'The provider’s answer could not be used. Try again; Towline’s log has the cause.',
  taken: 'That sign-on belongs to another account here. An admin can remove that one.',
  not_admin: 'That sign-on is not in the admins’ group, so linking it would end your admin role. It is not linked.',
  not_set_up: 'This server needs its first admin before anyone else can sign in.',
  linked: 'Single sign-on now opens this account.',
  renamed:
    'Your name was taken here, so this is a new account. If the other one is yours, have an admin remove this one, and link single sign-on in its Settings.',
};

/**
 * Returns the message for the single sign-on that redirected to this page, or null if there was none. Removes the
 * outcome from the URL.
 */
export function consumeSsoOutcome(): { text: string; isSuccess: boolean } | null {
  const outcome = ssoOutcomeSchema.safeParse(new URLSearchParams(location.search).get('sso')).data;
  if (!outcome) return null;
  history.replaceState(null, '', location.pathname + location.hash);
  return { text: MESSAGES[outcome], isSuccess: outcome === 'linked' };
}
