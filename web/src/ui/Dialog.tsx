import { X } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useId, useLayoutEffect, useRef } from 'react';
import { createPortal } from 'react-dom';
import { updateOutdatedSession } from '../api/session.ts';
import { Button, IconButton } from './Button.tsx';
import { Form, type FormProps } from './Form.tsx';
import type { FormValues } from './form-values.ts';
import { onNavigation } from './route.ts';
import { Toasts } from './Toasts.tsx';

const INITIAL_FOCUS_SELECTOR = '.field :is(input, textarea, select):not([type="checkbox"], [readonly])';

interface DialogProps {
  id?: string;
  title: string;
  wide?: boolean;
  /** True if the URL controls whether the dialog is open. Other dialogs close when the user navigates away. */
  isControlledByUrl?: boolean;
  onClose(): void;
  children?: ReactNode;
}

/** A modal dialog that is open for as long as it is rendered. */
export function Dialog({ id, title, wide, isControlledByUrl, onClose, children }: DialogProps): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = ref.current as HTMLDialogElement;
    dialog.showModal();
    dialog.querySelector<HTMLElement>(INITIAL_FOCUS_SELECTOR)?.focus();
    // Close the dialog before it is removed, so that the browser restores the previous focus.
    return () => dialog.close();
  }, []);
  const close = useEffectEvent(onClose);
  useEffect(() => (isControlledByUrl ? undefined : onNavigation(() => close())), [isControlledByUrl]);

  return createPortal(
    <dialog
      ref={ref}
      id={id}
      className={`card ${wide ? 'wide' : ''}`}
      aria-labelledby={titleId}
      onClose={(event) => event.target === event.currentTarget && !event.currentTarget.open && onClose()}
    >
      <div className="dialog-head">
        <h2 id={titleId} className="grow">
          {title}
        </h2>
        <IconButton icon={X} label="Close" onClick={onClose} />
      </div>
      <Toasts dialogId={titleId} />
      <div className="dialog-body padded stack">{children}</div>
    </dialog>,
    document.body,
  );
}

interface FormDialogProps extends DialogProps, Omit<FormProps, 'extraButtons'> {
  /** Called before the form is submitted. If it resolves to false, the dialog stays open and nothing is submitted. */
  confirm?(values: FormValues, initial: FormValues): Promise<boolean>;
}

/** A dialog with a form. It closes when the form has been submitted successfully. */
export function FormDialog({ title, wide = false, onClose, onSubmit, confirm, ...form }: FormDialogProps): ReactNode {
  const submit: FormProps['onSubmit'] = async (values, submission) => {
    if (confirm && !(await confirm(values, submission.initial))) return;
    await onSubmit(values, submission);
    // The form may have changed the default location, which the next pasted link takes from the session.
    await updateOutdatedSession();
    // If the user closed this dialog during the request, `onClose` could close another dialog that is open by now.
    if (submission.form.isConnected) onClose();
  };
  // Two buttons that both say "Cancel" would be ambiguous.
  const closeLabel = form.submitLabel.startsWith('Cancel') ? 'Go back' : 'Cancel';
  return (
    <Dialog {...{ title, wide, onClose }}>
      <Form {...form} onSubmit={submit} extraButtons={<Button onClick={onClose}>{closeLabel}</Button>} />
    </Dialog>
  );
}
