import type { LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';

interface ButtonProps extends ComponentProps<'button'> {
  icon?: LucideIcon;
  /** A busy button ignores clicks but keeps the focus. A `disabled` button would lose the focus. */
  busy?: boolean;
}

export function Button({
  icon: Icon,
  busy = false,
  className = '',
  children,
  onClick,
  ...rest
}: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      className={`button ${className}`}
      aria-disabled={busy}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

/** `subject` tells a screen reader which row the button belongs to. */
export function IconButton({ label, subject, ...rest }: ButtonProps & { label: string; subject?: string }): ReactNode {
  return (
    <Button className="plain icon-only" title={label} aria-label={subject ? `${label}: ${subject}` : label} {...rest} />
  );
}
