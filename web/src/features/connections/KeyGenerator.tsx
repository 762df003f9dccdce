import type { GeneratedKey, KeyType } from '@towline/shared';
import { KeyRound } from 'lucide-react';
import type { ReactNode } from 'react';
import { useApiMutation } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { CopyField } from '../../ui/CopyField.tsx';
import { toastError } from '../../ui/Toasts.tsx';

interface KeyGeneratorProps {
  /** A key that was generated in this dialog and is not saved yet. */
  generatedKey: GeneratedKey | null;
  /** The public half of the generated key that the connection has stored. */
  storedPublicKey: string | null;
  onChange(key: GeneratedKey | null): void;
}

export function KeyGenerator({ generatedKey, storedPublicKey, onChange }: KeyGeneratorProps): ReactNode {
  const generating = useApiMutation('generateKey');
  const generate = (type: KeyType): void =>
    generating.mutate({ body: { type } }, { onSuccess: onChange, onError: toastError });
  const publicKey = generatedKey?.publicKey ?? storedPublicKey;
  const hintSuffix = generatedKey
    ? 'The new key is stored only when you save the connection. It replaces any earlier key.'
    : 'The private key stays on this server.';
  return (
    <>
      {publicKey && (
        <CopyField label="Public key" hint={`Send this public key to the partner. ${hintSuffix}`} value={publicKey} />
      )}
      <input type="hidden" name="sealedKey" value={generatedKey?.sealedKey ?? ''} />
      <div className="cluster">
        {generatedKey ? (
          <Button onClick={() => onChange(null)}>Discard this key</Button>
        ) : (
          <>
            <Button icon={KeyRound} busy={generating.isPending} onClick={() => generate('ed25519')}>
              Generate a key
            </Button>
            <Button busy={generating.isPending} onClick={() => generate('rsa')}>
              Generate an RSA key
            </Button>
          </>
        )}
      </div>
    </>
  );
}
