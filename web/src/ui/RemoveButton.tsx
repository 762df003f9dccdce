import { Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { IconButton } from './Button.tsx';
import { FormDialog } from './Dialog.tsx';

/** A button that asks for confirmation before calling `onRemove`. `children` describes the consequences. */
export function RemoveButton({
  label = 'Remove',
  name,
  onRemove,
  children,
}: {
  label?: string;
  name: string;
  onRemove(): Promise<unknown>;
  children: ReactNode;
}): ReactNode {
  const [isConfirming, setIsConfirming] = useState(false);
  return (
    <>
      <IconButton icon={Trash2} label={label} subject={name} onClick={() => setIsConfirming(true)} />
      {isConfirming && (
        <FormDialog
          title={`Remove ${name}?`}
          submitLabel="Remove"
          danger
          onClose={() => setIsConfirming(false)}
          onSubmit={onRemove}
        >
          <p>{children}</p>
        </FormDialog>
      )}
    </>
  );
}
