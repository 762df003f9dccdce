import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '../../api/client.ts';
import { useApiQuery } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { CopyField } from '../../ui/CopyField.tsx';
import { Section } from '../../ui/Section.tsx';
import { type CreatedToken, TokenDialog } from './Tokens.tsx';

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
  const address = new URL('jsonrpc', api.serverUrl);
  return (
    <Section
      title="Browser extensions and apps"
      description="Any extension or app for aria2 can send downloads to Towline, including the cookies of the page."
      action={
        <Button icon={Plus} onClick={() => setIsDialogOpen(true)}>
          Connect an extension
        </Button>
      }
    >
      {createdToken && isValid && (
        <>
          <div className="stack">
            <CopyField label="RPC address" value={address.href} />
            <CopyField
              key={createdToken.token}
              label="Secret token"
              value={createdToken.token}
              hint="Copy the token now. It is not shown again."
              autoFocus
            />
          </div>
          <details>
            <summary>The address in parts, for extensions with separate fields</summary>
            <div className="columns">
              {addressParts(address).map(([label, value]) => (
                <CopyField key={label} label={label} value={value} />
              ))}
            </div>
          </details>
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
