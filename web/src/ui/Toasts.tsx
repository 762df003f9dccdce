import { type ReactNode, useSyncExternalStore } from 'react';
import { createPortal } from 'react-dom';
import { errorMessage } from '../api/client.ts';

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
}

let messages: Message[] = [];
let lastId = 0;
/** The open dialogs, topmost last. Everything outside the topmost dialog is dimmed, and screen readers ignore it. */
let dialogs: HTMLElement[] = [];
const changes = new EventTarget();

function setMessages(next: typeof messages): void {
  messages = next;
  changes.dispatchEvent(new Event('change'));
}

function subscribe(listener: () => void): () => void {
  changes.addEventListener('change', listener);
  return () => changes.removeEventListener('change', listener);
}

function dismiss(message: Message): void {
  setMessages(messages.filter((other) => other !== message));
}

function addMessage(text: string, visible: boolean, action?: Action): void {
  lastId += 1;
  const message = { id: lastId, text, visible, action };
  setMessages([...messages.filter((other) => other.text !== text), message].slice(-MAX_TOASTS_SHOWN));
  setTimeout(() => dismiss(message), action ? ACTION_TOAST_DURATION_MS : TOAST_DURATION_MS);
}

/** Shows toasts inside this dialog while it is the topmost. Returns a function that undoes this. */
export function showToastsIn(dialog: HTMLElement): () => void {
  dialogs = [...dialogs, dialog];
  setMessages(messages);
  return () => {
    dialogs = dialogs.filter((other) => other !== dialog);
    setMessages(messages);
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
