import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useLayoutEffect, useRef, useState } from 'react';
import { newIdempotencyKey } from '../api/client.ts';
import { Button } from './Button.tsx';
import { FieldErrorsContext } from './Field.tsx';
import {
  type FormValues,
  focusFirstInvalidControl,
  NO_FORM_ERRORS,
  readFormValues,
  readValidFormValues,
  toFormErrors,
} from './form-values.ts';
import { Notice } from './Notice.tsx';
import { toastError } from './Toasts.tsx';

const TYPING_PAUSE_MS = 400;

export interface Submission {
  form: HTMLFormElement;
  /** The values that the form had when it was first rendered. */
  initial: FormValues;
  /** An `Idempotency-Key`. It stays the same until the user edits the form. */
  key: string;
  /** The name of the extra button that submitted the form, if any. */
  submitter?: string | undefined;
}

/** A test or preview of the form's values. Its result is cleared when any value changes. */
interface DryRun {
  /**
   * The label of the button that starts the dry run. Without a label, the dry run starts when typing pauses and the
   * form is valid.
   */
  label?: string;
  run(values: FormValues, dismiss: () => void): Promise<ReactNode>;
}

export interface FormProps {
  submitLabel: string;
  danger?: boolean;
  /** If this throws, the error is shown next to the fields that it names, and the form keeps its values. */
  onSubmit(values: FormValues, submission: Submission): Promise<unknown>;
  onEdit?(values: FormValues, initial: FormValues): void;
  dryRun?: DryRun;
  /** Maps API field names to control names, where they differ. */
  controlNames?: Record<string, string>;
  /** Additional buttons. */
  extraButtons?: ReactNode;
  children?: ReactNode;
}

/**
 * Submits the form with one of its extra buttons. The button has the type `submit` only during this call, because Enter
 * activates a form's first submit button.
 */
export function submitWithButton(button: HTMLButtonElement): void {
  button.type = 'submit';
  button.form?.requestSubmit(button);
  button.type = 'button';
}

function scrollIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

export function Form({
  submitLabel,
  danger,
  onSubmit,
  onEdit,
  dryRun,
  controlNames,
  extraButtons,
  children,
}: FormProps): ReactNode {
  const ref = useRef<HTMLFormElement>(null);
  const submission = useRef<Submission>(null as never);
  const typingTimer = useRef<number>(undefined);
  const [formErrors, setFormErrors] = useState(NO_FORM_ERRORS);
  useLayoutEffect(() => {
    const form = ref.current as HTMLFormElement;
    submission.current = { form, initial: readFormValues(form), key: newIdempotencyKey() };
    return () => window.clearTimeout(typingTimer.current);
  }, []);

  function showError(error: unknown, { focus = true } = {}): void {
    const newErrors = toFormErrors(submission.current.form, error, controlNames);
    setFormErrors(newErrors);
    if (focus) focusFirstInvalidControl(submission.current.form, newErrors);
  }

  const submitMutation = useMutation({
    mutationFn: async () => onSubmit(readValidFormValues(submission.current.form), submission.current),
    onError: (error) => (submission.current.form.isConnected ? showError(error) : toastError(error)),
  });
  const dryRunMutation = useMutation<ReactNode>({
    mutationFn: async () => dryRun?.run(readValidFormValues(submission.current.form), () => dryRunMutation.reset()),
  });

  function startDryRun(): void {
    setFormErrors(NO_FORM_ERRORS);
    dryRunMutation.mutate(undefined, { onError: (error) => showError(error, { focus: Boolean(dryRun?.label) }) });
  }

  return (
    <form
      ref={ref}
      className="stack"
      noValidate
      // Stop propagation, because a dialog can be opened from inside another form and React events bubble through
      // portals.
      onChange={(event) => {
        event.stopPropagation();
        const { form, initial } = submission.current;
        const { [event.target.name]: _clearedError, ...byControl } = formErrors.byControl;
        setFormErrors({ ...formErrors, byControl });
        submission.current.key = newIdempotencyKey();
        dryRunMutation.reset();
        onEdit?.(readFormValues(form), initial);
        window.clearTimeout(typingTimer.current);
        if (dryRun && !dryRun.label)
          typingTimer.current = window.setTimeout(() => form.matches(':valid') && startDryRun(), TYPING_PAUSE_MS);
      }}
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        if (submitMutation.isPending) return;
        window.clearTimeout(typingTimer.current);
        setFormErrors(NO_FORM_ERRORS);
        submission.current.submitter = (event.nativeEvent as SubmitEvent).submitter?.getAttribute('name') ?? undefined;
        submitMutation.mutate();
      }}
    >
      <FieldErrorsContext value={formErrors.byControl}>{children}</FieldErrorsContext>
      {dryRunMutation.data && (
        <div ref={dryRun?.label ? scrollIntoView : undefined} className="stack dry-run">
          {dryRunMutation.data}
        </div>
      )}
      <div className="cluster form-actions">
        {formErrors.general && <Notice tone="bad">{formErrors.general}</Notice>}
        {dryRun?.label && (
          <Button busy={dryRunMutation.isPending} onClick={startDryRun}>
            {dryRunMutation.isPending ? 'Please wait…' : dryRun.label}
          </Button>
        )}
        {extraButtons}
        <Button type="submit" className={danger ? 'danger' : 'primary'} busy={submitMutation.isPending}>
          {submitLabel}
        </Button>
      </div>
    </form>
  );
}
