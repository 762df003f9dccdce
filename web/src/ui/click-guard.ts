// Prevents a click on a control that has only just moved under the pointer, for example when a row slides up after the
// first click of a double click.
const CONTROL_SELECTOR = 'a, button, label, summary, [type="checkbox"]';
/** Slightly longer than the default double-click interval on Windows and macOS. */
export const CLICK_GUARD_MS = 600;
/** A pointer that moves more than this many pixels is being aimed at a new target. */
const POINTER_TOLERANCE_PX = 12;
/** The stylesheet sets `pointer-events: none` on the element that has this attribute. */
const BLOCKED_ATTRIBUTE = 'data-settling';

interface PointerTarget {
  control: Element | null;
  label: string | null;
}

let lastEnterAt = Number.NEGATIVE_INFINITY;
let pointerPosition: { x: number; y: number } | null = null;
let lastTarget: PointerTarget = { control: null, label: null };
let blocked: { control: Element; timer: number } | null = null;

function findPointerTarget(): PointerTarget {
  blocked?.control.removeAttribute(BLOCKED_ATTRIBUTE);
  const control =
    (pointerPosition && document.elementFromPoint(pointerPosition.x, pointerPosition.y)?.closest(CONTROL_SELECTOR)) ??
    null;
  blocked?.control.setAttribute(BLOCKED_ATTRIBUTE, '');
  return { control, label: control && (control.getAttribute('aria-label') ?? control.textContent) };
}

function unblockControl(): void {
  blocked?.control.removeAttribute(BLOCKED_ATTRIBUTE);
  window.clearTimeout(blocked?.timer);
  blocked = null;
}

function recordPointerPosition({ clientX: x, clientY: y }: MouseEvent): void {
  unblockControl();
  pointerPosition = { x, y };
  lastTarget = findPointerTarget();
}

function blockIfTargetChanged(): void {
  const previousTarget = lastTarget;
  lastTarget = findPointerTarget();
  if (lastTarget.control === previousTarget.control && lastTarget.label === previousTarget.label) return;
  unblockControl();
  lastTarget.control?.setAttribute(BLOCKED_ATTRIBUTE, '');
  if (lastTarget.control)
    blocked = { control: lastTarget.control, timer: window.setTimeout(unblockControl, CLICK_GUARD_MS) };
}

function suppressEvent(event: Event): void {
  event.preventDefault();
  event.stopPropagation();
}

function handleClick(event: MouseEvent): void {
  // A click count of 0 means that the click came from the keyboard or a script.
  if (event.detail === 0 || !(event.target instanceof Element) || !event.target.closest(CONTROL_SELECTOR)) return;
  if (event.detail === 1) recordPointerPosition(event);
  else if (event.target.closest('a, button')) suppressEvent(event);
}

/**
 * Treats a quickly repeated Enter as a double click and suppresses it, except in a text area, where it inserts blank
 * lines.
 */
function handleKeyDown(event: KeyboardEvent): void {
  const isRepeat = event.key === 'Enter' && (event.repeat || event.timeStamp - lastEnterAt < CLICK_GUARD_MS);
  const isTyping = event.target instanceof HTMLTextAreaElement;
  if (isRepeat && !isTyping) suppressEvent(event);
  else lastEnterAt = event.key === 'Enter' ? event.timeStamp : Number.NEGATIVE_INFINITY;
}

export function guardClicks(): void {
  window.addEventListener('keydown', handleKeyDown, { capture: true });
  window.addEventListener('input', () => {
    lastEnterAt = Number.NEGATIVE_INFINITY;
  });
  window.addEventListener('click', handleClick, { capture: true });
  window.addEventListener('pointermove', (event) => {
    const hasMoved =
      !pointerPosition ||
      Math.hypot(event.clientX - pointerPosition.x, event.clientY - pointerPosition.y) > POINTER_TOLERANCE_PX;
    if (hasMoved && event.pointerType !== 'touch') recordPointerPosition(event);
  });
  // Do not block a control that scrolling moves under the pointer, because the user caused that movement.
  window.addEventListener('scroll', () => Object.assign(lastTarget, findPointerTarget()), {
    capture: true,
    passive: true,
  });
  new MutationObserver(blockIfTargetChanged).observe(document.body, {
    subtree: true,
    childList: true,
    characterData: true,
    attributeFilter: ['open', 'aria-label', 'hidden'],
  });
}
