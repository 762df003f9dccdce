import type { Failure, SavedLogin } from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { api } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { askToAllowHost } from '../../ui/allow-host.ts';
import { Button } from '../../ui/Button.tsx';
import { LoginDialog } from '../../ui/LoginDialog.tsx';
import { pageHref } from '../../ui/route.ts';
import { toastError } from '../../ui/Toasts.tsx';

interface Props {
  error: Failure;
  /** Whether a retry would use this user's saved logins. */
  usesSavedLogins: boolean;
  retry(): void;
}

function LoginButton({ site, retry }: { site: string; retry(): void }): ReactNode {
  const [editing, setEditing] = useState<{ login: SavedLogin | null } | null>(null);
  async function openDialog(): Promise<void> {
    const { items } = await api.call('listLogins');
    setEditing({ login: items.find((login) => login.site === site) ?? null });
  }
  return (
    <>
      <Button onClick={() => openDialog().catch(toastError)}>Enter a login</Button>
      {editing && <LoginDialog login={editing.login} failed={{ site, retry }} onClose={() => setEditing(null)} />}
    </>
  );
}

/** Offers to fix the cause of a failure, if the cause is a setting or a full quota. */
export function FixButton({ error, usesSavedLogins, retry }: Props): ReactNode {
  const { code, httpStatus, blockedHost, loginSite } = error;
  const isAdmin = useSession()?.user?.admin;
  if (code === 'quota_exceeded' && !httpStatus)
    return (
      <a className="button" href={pageHref('files')}>
        Free up space
      </a>
    );
  if (blockedHost && isAdmin) return <Button onClick={() => askToAllowHost(blockedHost, retry)}>Allow the host</Button>;
  return loginSite && usesSavedLogins && <LoginButton site={loginSite} retry={retry} />;
}
