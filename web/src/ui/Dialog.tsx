import { X } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useId, useLayoutEffect, useRef } from 'react';
import { createPortal } from 'react-dom';
import { Button, IconButton } from './Button.tsx';
import { Form, type FormProps } from './Form.tsx';
import { onNavigation } from './route.ts';
import { showToastsIn } from './Toasts.tsx';

const INITIAL_FOCUS_SELECTOR = '.field :is(input, textarea, select):not([type="checkbox"])';

interface DialogProps {
  title: string;
  wide?: boolean;
  /** True if the URL controls whether the dialog is open. Other dialogs close when the user navigates away. */
  isControlledByUrl?: boolean;
  onClose(): void;
  children?: ReactNode;
}

/** A modal dialog that is open for as long as it is rendered. */
export function Dialog({ title, wide, isControlledByUrl, onClose, children }: DialogProps): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = ref.current as HTMLDialogElement;
    dialog.showModal();
    dialog.querySelector<HTMLElement>(INITIAL_FOCUS_SELECTOR)?.focus();
    const stopToasts = showToastsIn(dialog);
    return () => {
      stopToasts();
      // Close the dialog before it is removed, so that the browser restores the previous focus.
      dialog.close();
    };
  }, []);
  const close = useEffectEvent(onClose);
  useEffect(() => (isControlledByUrl ? undefined : onNavigation(() => close())), [isControlledByUrl]);

  return createPortal(
    <dialog
      ref={ref}
      className={`card padded ${wide ? 'wide' : ''}`}
      aria-labelledby={titleId}
      onClose={(event) => event.target === event.currentTarget && !event.currentTarget.open && onClose()}
    >
      <div className="stack">
        <div className="dialog-head">
          <h2 id={titleId} className="grow">
            {title}
          </h2>
          <IconButton icon={X} label="Close" onClick={onClose} />
        </div>
        {children}
      </div>
    </dialog>,
    document.body,
  );
}

/** A dialog with a form. It closes when the form has been submitted successfully. */
export function FormDialog({
  title,
  wide = false,
  onClose,
  onSubmit,
  ...form
}: DialogProps & Omit<FormProps, 'extraButtons'>): ReactNode {
  const submit: FormProps['onSubmit'] = async (values, submission) => {
    await onSubmit(values, submission);
    // If the user closed this dialog during the request, `onClose` could close another dialog that is open by now.
    if (submission.form.isConnected) onClose();
  };
  return (
    <Dialog {...{ title, wide, onClose }}>
      <Form {...form} onSubmit={submit} extraButtons={<Button onClick={onClose}>Back</Button>} />
    </Dialog>
  );
}
