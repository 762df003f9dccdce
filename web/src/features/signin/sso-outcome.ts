import { type SsoOutcome, ssoOutcomeSchema } from '@towline/shared';

const MESSAGES: Record<SsoOutcome, string> = {
  expired: 'The sign-in expired, or was started in another browser. Try again.',
  refused: 'The single sign-on provider did not sign you in.',
  no_group: 'Your single sign-on account is not in the group that may use Towline. Ask an admin.',
  failed: 'Towline could not use the provider’s response. Try again. The cause is in Towline’s log.',
  taken: 'This single sign-on user is already linked to another Towline account. An admin can remove that account.',
  not_admin:
    'The account was not linked. This single sign-on user is not in the admin group, so you would have lost your admin role.',
  not_set_up: 'This server needs its first admin before anyone else can sign in.',
  linked: 'Single sign-on now opens this account.',
  renamed:
    'Your user name was already taken, so Towline created a new account. If the existing account is yours, ask an admin to remove the new account. Then link single sign-on under Settings > Account in the existing account.',
  nextcloud_declined: 'You did not give Towline access to your Nextcloud account.',
  nextcloud_refused: 'Your Nextcloud user is not in the group that may use Towline. Ask an admin.',
  nextcloud_failed:
    'The sign-in with Nextcloud failed. Try again. If it fails again, an admin can test the set-up under Settings > Nextcloud.',
  nextcloud_taken:
    'This Nextcloud user is already linked to another Towline account. An admin can remove or unlink that account.',
  nextcloud_linked: 'Your Nextcloud user now opens this account.',
  nextcloud_renamed:
    'Your user name was already taken, so Towline created a new account. If the existing account is yours, ask an admin to remove the new account. Then link Nextcloud under Settings > Account in the existing account.',
};

/**
 * Returns the message for the single sign-on that redirected to this page, or null if there was none. Removes the
 * outcome from the URL.
 */
export function consumeSsoOutcome(): { text: string; isSuccess: boolean } | null {
  const outcome = ssoOutcomeSchema.safeParse(new URLSearchParams(location.search).get('sso')).data;
  if (!outcome) return null;
  history.replaceState(null, '', location.pathname + location.hash);
  return { text: MESSAGES[outcome], isSuccess: outcome.endsWith('linked') };
}
