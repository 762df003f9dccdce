import type { SavedLoginResult } from './protocol.ts';

/**
 * Why a link has no working login. The site rejected the `saved` login or the login in the `link`, or there is no login.
 * A missing login can be saved, unless the sender is a `team`.
 */
type LoginProblem = 'saved' | 'link' | 'missing' | 'team';

export function loginProblemOf(saved: SavedLoginResult, hasLinkLogin: boolean): LoginProblem {
  if (saved && saved !== 'team') return 'saved';
  return hasLinkLogin ? 'link' : (saved ?? 'missing');
}

/** Tells the user how to provide a login for a site, whichever protocol the site uses. */
export function loginAdvice(problem: LoginProblem, origin: string): string {
  return {
    saved: 'The site rejected the login that is saved in Towline under Settings > Downloads.',
    link: 'The site rejected the login in the link. Check the user name and the password.',
    missing: `The site requires a login. Save a login for ${origin} in Towline under Settings > Downloads, or put a login in the link.`,
    team: 'The site requires a login. A team has no saved logins, so put a login in the link.',
  }[problem];
}
