import { Check, Copy } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { Button } from './Button.tsx';
import { TextArea } from './Field.tsx';
import { announce } from './Toasts.tsx';

const CONFIRMATION_MS = 2000;

interface CopyFieldProps {
  label: string;
  value: string;
  hint?: string;
  autoFocus?: boolean;
}

/** Shows a token or an address in full, with a button that copies it. */
export function CopyField(props: CopyFieldProps): ReactNode {
  const field = useRef<HTMLTextAreaElement>(null);
  const [isCopied, setIsCopied] = useState(false);

  function copy(): void {
    field.current?.select();
    // `navigator.clipboard` is not available on plain HTTP.
    if (!document.execCommand('copy')) return;
    setIsCopied(true);
    announce(`${props.label} copied.`);
    window.setTimeout(() => setIsCopied(false), CONFIRMATION_MS);
  }

  return (
    <TextArea
      ref={field}
      className="copy-field"
      rows={1}
      readOnly
      onFocus={({ target }) => target.select()}
      beside={
        <Button icon={isCopied ? Check : Copy} aria-label={`Copy: ${props.label}`} onClick={copy}>
          {isCopied ? 'Copied' : 'Copy'}
        </Button>
      }
      {...props}
    />
  );
}
