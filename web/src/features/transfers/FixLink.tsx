import type { Failure } from '@towline/shared';
import type { ReactNode } from 'react';
import { useSession } from '../../api/session.ts';
import { pageHref } from '../../ui/route.ts';

interface Props {
  error: Failure;
  /** Whether a saved login would apply to the failed request. */
  usesSavedLogins?: boolean;
}

function pageThatFixes({ error, usesSavedLogins }: Props, isAdmin: boolean): { label: string; page: string } | null {
  if (error.code === 'quota_exceeded' && !error.httpStatus) return { label: 'Free up space', page: 'files' };
  if (error.code === 'blocked' && isAdmin) return { label: 'Allow the host', page: 'settings/server' };
  const needsLogin = usesSavedLogins && (error.httpStatus === 401 || error.code === 'auth_failed');
  return needsLogin ? { label: 'Add a login', page: 'settings/downloads' } : null;
}

/** Links to the page on which the user can fix the cause of a failure, if there is such a page. */
export function FixLink(props: Props): ReactNode {
  const fix = pageThatFixes(props, Boolean(useSession()?.user?.admin));
  return (
    fix && (
      <a className="button" href={pageHref(fix.page)}>
        {fix.label}
      </a>
    )
  );
}
