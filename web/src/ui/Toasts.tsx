import { type ReactNode, useLayoutEffect, useSyncExternalStore } from 'react';
import { errorMessage } from '../api/client.ts';
import { createStore } from './store.ts';

const TOAST_DURATION_MS = 7000;
const ACTION_TOAST_DURATION_MS = 15_000;
const MAX_TOASTS_SHOWN = 3;

interface Action {
  label: string;
  run(): void;
}

interface Message {
  id: number;
  text: string;
  visible: boolean;
  action: Action | undefined;
  /** The dialogs that were open when the message was added, and still are. The topmost of them shows the message. */
  dialogIds: string[];
}

const messages = createStore<Message[]>([]);
let lastId = 0;
/** The open dialogs, topmost last. Everything outside the topmost dialog is dimmed, and screen readers ignore it. */
let openDialogIds: string[] = [];

function dismiss(id: number): void {
  messages.set(messages.get().filter((message) => message.id !== id));
}

function addMessage(text: string, visible: boolean, action?: Action): void {
  const id = ++lastId;
  const others = messages.get().filter((message) => message.text !== text);
  messages.set([...others, { id, text, visible, action, dialogIds: openDialogIds }].slice(-MAX_TOASTS_SHOWN));
  setTimeout(() => dismiss(id), action ? ACTION_TOAST_DURATION_MS : TOAST_DURATION_MS);
}

/** Returns the function to call when the dialog closes, which moves its messages to the dialog or page below. */
function registerDialog(dialogId: string): () => void {
  const without = (ids: string[]): string[] => ids.filter((id) => id !== dialogId);
  openDialogIds = [...openDialogIds, dialogId];
  return () => {
    openDialogIds = without(openDialogIds);
    messages.set(messages.get().map((message) => ({ ...message, dialogIds: without(message.dialogIds) })));
  };
}

export function toast(text: string, action?: Action): void {
  addMessage(text, true, action);
}

export function toastError(error: unknown): void {
  toast(errorMessage(error));
}

/** Announces a message to screen readers only. Use it for changes that are already visible in the list. */
export function announce(text: string): void {
  addMessage(text, false);
}

/** On the page, toasts float at the bottom. In a dialog they have their own space, so that they cover no button. */
export function Toasts({ dialogId }: { dialogId?: string }): ReactNode {
  useLayoutEffect(() => (dialogId ? registerDialog(dialogId) : undefined), [dialogId]);
  const shownMessages = useSyncExternalStore(messages.subscribe, messages.get).filter(
    ({ dialogIds }) => dialogIds.at(-1) === dialogId,
  );
  return (
    <div className="toasts" role="status" aria-atomic={false}>
      {shownMessages.map(({ id, text, visible, action }) => (
        <p key={id} className={visible ? undefined : 'for-readers'}>
          {text}
          {action && (
            <button
              type="button"
              className="text-link"
              onClick={() => {
                dismiss(id);
                action.run();
              }}
            >
              {action.label}
            </button>
          )}
        </p>
      ))}
    </div>
  );
}
