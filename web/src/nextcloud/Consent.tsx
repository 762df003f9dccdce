import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, queryClient } from '../api/client.ts';
import { Button } from '../ui/Button.tsx';
import { Notice } from '../ui/Notice.tsx';
import { describeError, renewAccess } from './access.ts';

const mutationKey = ['consent'];

export function Consent(): ReactNode {
  const consenting = useMutation({ mutationKey, mutationFn: () => renewAccess({ consent: true }) });
  // A second click can come before the button is rendered as busy, and would create a second app password.
  const allow = (): unknown => queryClient.isMutating({ mutationKey }) || consenting.mutate();
  return (
    <>
      <p>
        Towline at <strong>{new URL(api.serverUrl).host}</strong> downloads the files for you. It will get an app
        password for your account, so that it can save the files here. The app password gives access to all of your
        files. You can revoke it under Settings &gt; Security.
      </p>
      {consenting.error && <Notice tone="bad">{describeError(consenting.error)}</Notice>}
      <div className="form-actions">
        <Button className="primary" busy={consenting.isPending} onClick={allow}>
          Allow
        </Button>
      </div>
    </>
  );
}
