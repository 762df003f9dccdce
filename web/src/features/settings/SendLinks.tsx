import { Bookmark } from 'lucide-react';
import type { ReactNode } from 'react';
import { serverUrl } from '../../api/client.ts';
import { Section } from '../../ui/Section.tsx';
import { toast } from '../../ui/Toasts.tsx';

/** Opens Towline with the focused link, or with the current page's URL if no link has the focus. */
const BOOKMARKLET = `javascript:void window.open(${JSON.stringify(`${serverUrl}#/add?url=`)}+encodeURIComponent(document.activeElement.href||location.href),'_blank','noopener')`;

/** React refuses to render a `javascript:` link, so `href` is set directly on the element. */
function makeBookmarklet(anchor: HTMLAnchorElement | null): void {
  if (!anchor) return;
  anchor.href = BOOKMARKLET;
  anchor.onclick = (event) => {
    event.preventDefault();
    toast('Drag this button to your bookmarks bar, then click it there on any page.');
  };
}

export function SendLinks(): ReactNode {
  return (
    <Section title="Send links to Towline" description="Both ways fill in the form. Nothing starts until you say so.">
      <div className="cluster">
        <a ref={makeBookmarklet} className="button" href="#/settings">
          <Bookmark aria-hidden />
          Send to Towline
        </a>
        <span className="quiet">On a computer, drag this to your bookmarks bar.</span>
      </div>
      <p className="quiet">
        On Android, choose “Install app” in the browser’s menu, and Towline appears when you share a link.
        {!window.isSecureContext && ' That needs HTTPS, which this address does not use.'}
      </p>
    </Section>
  );
}
