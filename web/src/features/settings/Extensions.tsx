import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { serverUrl } from '../../api/client.ts';
import { useApiQuery } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { Section } from '../../ui/Section.tsx';
import { CopyField, type CreatedToken, TokenDialog } from './Tokens.tsx';

/** Splits the address for aria2 clients that have separate fields for its parts. */
function addressParts(address: URL): [string, string][] {
  return [
    ['Protocol', address.protocol.slice(0, -1)],
    ['Host', address.hostname],
    ['Port', address.port || (address.protocol === 'https:' ? '443' : '80')],
    ['Path', address.pathname],
  ];
}

export function Extensions(): ReactNode {
  const [isDialogOpen, setIsDialogOpen] = useState(false);
  const [createdToken, setCreatedToken] = useState<CreatedToken | null>(null);
  const isValid = useApiQuery('listTokens', {}).data?.items.some(({ id }) => id === createdToken?.id);
  const address = new URL('jsonrpc', serverUrl);
  return (
    <Section
      title="Browser extensions and apps"
      description="Whatever can send a download to aria2 can send it here, with the page’s cookies."
      action={
        <Button icon={Plus} onClick={() => setIsDialogOpen(true)}>
          Connect one
        </Button>
      }
    >
      {createdToken && isValid && (
        <>
          <div className="columns">
            <CopyField label="RPC address" value={address.href} />
            <CopyField
              key={createdToken.token}
              label="Secret token"
              value={createdToken.token}
              hint="Copy it now. It is not shown again."
              autoFocus
            />
          </div>
          <p className="quiet">If it asks for the address in parts:</p>
          <div className="columns narrow">
            {addressParts(address).map(([label, value]) => (
              <CopyField key={label} label={label} value={value} />
            ))}
          </div>
        </>
      )}
      {isDialogOpen && (
        <TokenDialog
          title="Connect an extension or app"
          scope="downloads"
          placeholder="Firefox on my laptop"
          onCreated={setCreatedToken}
          onClose={() => setIsDialogOpen(false)}
        />
      )}
    </Section>
  );
}
