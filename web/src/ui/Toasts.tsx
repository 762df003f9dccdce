import { type ReactNode, useSyncExternalStore } from 'react';
import { createPortal } from 'react-dom';
import { messageOf } from '../api/client.ts';

const SHOWN_FOR_MS = 7000;
const WITH_ACTION_FOR_MS = 15_000;
const MOST_SHOWN = 3;

interface Action {
  label: string;
  run(): void;
}

interface Message {
  id: number;
  text: string;
  visible: boolean;
  action: Action | undefined;
}

let messages: Message[] = [];
let lastId = 0;
/** The open dialogs. Whatever is outside the last of them is dimmed, and not read out. */
let dialogs: HTMLElement[] = [];
const changes = new EventTarget();

function set(next: typeof messages): void {
  messages = next;
  changes.dispatchEvent(new Event('change'));
}

function subscribe(listener: () => void): () => void {
  changes.addEventListener('change', listener);
  return () => changes.removeEventListener('change', listener);
}

function dismiss(message: Message): void {
  set(messages.filter((other) => other !== message));
}

function say(text: string, visible: boolean, action?: Action): void {
  lastId += 1;
  const message = { id: lastId, text, visible, action };
  set([...messages.filter((other) => other.text !== text), message].slice(-MOST_SHOWN));
  setTimeout(() => dismiss(message), action ? WITH_ACTION_FOR_MS : SHOWN_FOR_MS);
}

/** Has messages appear in this dialog while it is the topmost. Returns the way to stop. */
export function showToastsIn(dialog: HTMLElement): () => void {
  dialogs = [...dialogs, dialog];
  set(messages);
  return () => {
    dialogs = dialogs.filter((other) => other !== dialog);
    set(messages);
  };
}

export function toast(text: string, action?: Action): void {
  say(text, true, action);
}

export function toastError(error: unknown): void {
  toast(messageOf(error));
}

/** For screen readers only: news that the eye gets from the list. */
export function announce(text: string): void {
  say(text, false);
}

export function Toasts(): ReactNode {
  const host = useSyncExternalStore(subscribe, () => dialogs.at(-1) ?? document.body);
  return createPortal(
    <div className="toasts" role="status" aria-atomic={false}>
      {useSyncExternalStore(subscribe, () => messages).map((message) => (
        <p key={message.id} className={message.visible ? undefined : 'for-readers'}>
          {message.text}
          {message.action && (
            <button
              type="button"
              className="text-link"
              onClick={() => {
                dismiss(message);
                message.action?.run();
              }}
            >
              {message.action.label}
            </button>
          )}
        </p>
      ))}
    </div>,
    host,
  );
}
