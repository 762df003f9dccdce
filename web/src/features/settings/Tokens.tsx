import type { TokenScope } from '@towline/shared';
import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '../../api/client.ts';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { CopyField } from '../../ui/CopyField.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { Checkbox, TextField } from '../../ui/Field.tsx';
import type { Submission } from '../../ui/Form.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { formatDateTime } from '../../ui/format.ts';
import { Section } from '../../ui/Section.tsx';
import { toastError } from '../../ui/Toasts.tsx';

export interface CreatedToken {
  id: string;
  token: string;
}

interface TokenDialogProps {
  title: string;
  /** The scope that is selected initially. */
  scope: TokenScope;
  placeholder: string;
  onCreated(token: CreatedToken): void;
  onClose(): void;
}

export function TokenDialog({ title, scope, placeholder, onCreated, onClose }: TokenDialogProps): ReactNode {
  const creating = useApiMutation('createToken', 'listTokens');
  async function create(values: FormValues, { key }: Submission): Promise<void> {
    const body = { label: values('label'), scope: values('isLimited') ? 'downloads' : 'all' } as const;
    onCreated(await creating.mutateAsync({ body, headers: { 'idempotency-key': key } }));
  }
  return (
    <FormDialog title={title} submitLabel="Create token" onClose={onClose} onSubmit={create}>
      <TextField name="label" label="Name of the token" placeholder={placeholder} maxLength={100} required />
      <Checkbox
        name="isLimited"
        label="Limit the token to adding and viewing downloads"
        defaultChecked={scope === 'downloads'}
      />
    </FormDialog>
  );
}

export function Tokens(): ReactNode {
  const tokens = useApiQuery('listTokens', {}).data?.items ?? [];
  const [isDialogOpen, setIsDialogOpen] = useState(false);
  const [createdToken, setCreatedToken] = useState<CreatedToken | null>(null);
  const revoking = useApiMutation('revokeToken', 'listTokens');
  const tokenToShow = tokens.some(({ id }) => id === createdToken?.id) ? createdToken?.token : undefined;
  const about = (
    <>
      For the <code>towline</code> command and for scripts that use{' '}
      <a href={api.url('openApi')} target="_blank" rel="noreferrer">
        the API
      </a>
      . A token that is not limited has all of your permissions.
    </>
  );

  return (
    <Section
      title="API tokens"
      description={about}
      action={
        <Button icon={Plus} onClick={() => setIsDialogOpen(true)}>
          New token
        </Button>
      }
    >
      {tokenToShow && <CopyField label="Server address" value={api.serverUrl} />}
      {tokenToShow && (
        <CopyField
          key={tokenToShow}
          label="Your new token"
          hint="Copy the token now. It is not shown again."
          value={tokenToShow}
          autoFocus
        />
      )}
      <ul className="rows">
        {tokens.map(({ id, label, scope, createdAt, lastUsedAt }) => (
          <li key={id}>
            <div className="grow">
              {label} {scope === 'downloads' && <span className="badge idle">Downloads only</span>}
              <p className="quiet">
                Created {formatDateTime(createdAt)} ·{' '}
                {lastUsedAt ? `last used ${formatDateTime(lastUsedAt)}` : 'never used'}
              </p>
            </div>
            <Button aria-label={`Revoke: ${label}`} onClick={() => revoking.mutate({ id }, { onError: toastError })}>
              Revoke
            </Button>
          </li>
        ))}
      </ul>
      {isDialogOpen && (
        <TokenDialog
          title="New API token"
          scope="all"
          placeholder="Podcast script"
          onCreated={setCreatedToken}
          onClose={() => setIsDialogOpen(false)}
        />
      )}
    </Section>
  );
}
