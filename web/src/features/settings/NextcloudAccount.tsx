import type { User } from '@towline/shared';
import type { ReactNode } from 'react';
import { api, refresh } from '../../api/client.ts';
import { beginSso } from '../../api/session.ts';
import { Button } from '../../ui/Button.tsx';
import { askToConfirm } from '../../ui/Confirmation.tsx';
import { Section } from '../../ui/Section.tsx';
import { toastError } from '../../ui/Toasts.tsx';

export function askToUnlinkNextcloud(user: User, nextcloudUserId: string): void {
  void askToConfirm({
    title: 'Unlink Nextcloud?',
    text: `The Nextcloud user ${nextcloudUserId} will no longer be able to sign in as ${user.name}, so the account will need a password. The account keeps its Nextcloud connection, and its other browsers are signed out. Disabling the user in Nextcloud will no longer suspend the account.`,
    submitLabel: 'Unlink',
    danger: true,
    run: () =>
      api.call('unlinkNextcloud', { id: user.id }).finally(() => refresh('session', 'listUsers', 'listSessions')),
  });
}

export function NextcloudAccount({ user, nextcloudUserId }: { user: User; nextcloudUserId?: string }): ReactNode {
  if (nextcloudUserId)
    return (
      <Section
        title="Nextcloud"
        description={`This account is linked to the Nextcloud user ${nextcloudUserId}.`}
        action={<Button onClick={() => askToUnlinkNextcloud(user, nextcloudUserId)}>Unlink Nextcloud</Button>}
      />
    );
  return (
    <Section
      title="Nextcloud"
      description="Link your Nextcloud user, so that “Upload by link” and the sign-in with Nextcloud use this account."
      action={
        <Button onClick={() => beginSso({ provider: 'nextcloud', link: true }).catch(toastError)}>
          Link Nextcloud
        </Button>
      }
    />
  );
}
