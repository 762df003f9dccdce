// Asks the user to confirm an action. Any event handler can ask, and the shell shows the dialog.
import { type ReactNode, useEffect, useSyncExternalStore } from 'react';
import { FormDialog } from './Dialog.tsx';
import { createStore } from './store.ts';

export interface Confirmation {
  /** A question, such as "Remove bank?". */
  title: string;
  /** Describes the consequences. */
  text: string;
  submitLabel: string;
  /** True if the action deletes or stops something. */
  danger?: boolean;
  /** The action. If it fails, the dialog stays open and shows the error. */
  run?(): Promise<unknown>;
}

const pending = createStore<(Confirmation & { resolve(isConfirmed: boolean): void }) | null>(null);

/** Resolves to true if the user confirmed and the action succeeded. */
export function askToConfirm(confirmation: Confirmation): Promise<boolean> {
  return new Promise((resolve) => pending.set({ ...confirmation, resolve }));
}

export function askToRemove(name: string, text: string, run: () => Promise<unknown>): void {
  void askToConfirm({ title: `Remove ${name}?`, text, submitLabel: 'Remove', danger: true, run });
}

export function ConfirmationDialog(): ReactNode {
  const confirmation = useSyncExternalStore(pending.subscribe, pending.get);
  // A question must not outlive the session in which it was asked.
  useEffect(() => () => pending.set(null), []);
  if (!confirmation) return null;
  const { title, text, submitLabel, danger, run, resolve } = confirmation;
  return (
    <FormDialog
      key={title}
      {...{ title, submitLabel, danger }}
      onSubmit={async () => {
        await run?.();
        resolve(true);
      }}
      onClose={() => {
        resolve(false);
        pending.set(null);
      }}
    >
      <p>{text}</p>
    </FormDialog>
  );
}
