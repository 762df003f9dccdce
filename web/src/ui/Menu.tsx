import './menu.css';
import { EllipsisVertical, type LucideIcon } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { Menu as AriaMenu, Button, Header, MenuItem, MenuSection, MenuTrigger, Popover } from 'react-aria-components';

export type MenuAction = { label: string; icon: LucideIcon; isDanger?: boolean } & (
  | { run(): void }
  | { href: string; isDownload?: boolean }
);

interface MenuProps {
  /** The accessible name of the button that opens the menu. */
  label: string;
  /** Shown above the actions. */
  heading?: ReactNode;
  /** Falsy entries are skipped. Without any action, no menu is shown. */
  actions: (MenuAction | false | null | undefined)[];
  className?: string;
  /** The content of the button. The default is an icon of three dots. */
  children?: ReactNode;
}

/** A button that opens a menu. Do not use it inside a dialog, because a modal dialog would cover the menu. */
export function Menu({
  label,
  heading,
  actions,
  className = 'button plain icon-only',
  children,
}: MenuProps): ReactNode {
  const button = useRef<HTMLButtonElement>(null);
  const offeredActions = actions.filter((action) => !!action);
  if (offeredActions.length === 0) return null;

  /** Waits until the menu has closed, so that a dialog which the action opens returns the focus to the button. */
  function runAfterClosing(run: () => void): void {
    window.setTimeout(() => {
      button.current?.focus();
      run();
    });
  }

  return (
    <MenuTrigger>
      <Button ref={button} className={className} aria-label={label}>
        {children ?? <EllipsisVertical aria-hidden />}
      </Button>
      <Popover className="card menu" placement="bottom end">
        <AriaMenu>
          <MenuSection>
            {heading && <Header>{heading}</Header>}
            {offeredActions.map((action) => (
              <MenuItem
                key={action.label}
                textValue={action.label}
                className={action.isDanger ? 'menu-item bad' : 'menu-item'}
                {...('href' in action
                  ? { href: action.href, download: action.isDownload }
                  : { onAction: () => runAfterClosing(action.run) })}
              >
                <action.icon aria-hidden />
                {action.label}
              </MenuItem>
            ))}
          </MenuSection>
        </AriaMenu>
      </Popover>
    </MenuTrigger>
  );
}

/** The menu at the end of a row. `name` is the name of the row. */
export function RowMenu({ name, ...menu }: { name: string } & Pick<MenuProps, 'heading' | 'actions'>): ReactNode {
  return <Menu label={`Actions: ${name}`} {...menu} />;
}
