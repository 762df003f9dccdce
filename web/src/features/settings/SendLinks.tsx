import { Bookmark } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { Section } from '../../ui/Section.tsx';
import { toast } from '../../ui/Toasts.tsx';

/** Opens Towline with the focused link, or with the current page's URL if no link has the focus. */
const BOOKMARKLET = `javascript:void window.open(${JSON.stringify(`${api.serverUrl}#/add?url=`)}+encodeURIComponent(document.activeElement.href||location.href),'_blank','noopener')`;

/** React refuses to render a `javascript:` link, so `href` is set directly on the element. */
function makeBookmarklet(anchor: HTMLAnchorElement | null): void {
  if (!anchor) return;
  anchor.href = BOOKMARKLET;
  anchor.onclick = (event) => {
    event.preventDefault();
    toast('Drag this button to your bookmarks bar, and then click the bookmark on any page.');
  };
}

export function SendLinks(): ReactNode {
  return (
    <Section
      title="Send links to Towline"
      description="The bookmark and the Android app put a link into the paste field. The download starts when you confirm it."
    >
      <div className="cluster">
        <a ref={makeBookmarklet} className="button" href="#/settings/apps">
          <Bookmark aria-hidden />
          Send to Towline
        </a>
        <span className="quiet">On a computer, drag this button to your bookmarks bar.</span>
      </div>
      <p className="quiet">
        On Android, choose “Install app” in the browser’s menu. Towline then appears when you share a link.
        {!window.isSecureContext && ' Installing the app requires HTTPS, which this address does not use.'}
      </p>
    </Section>
  );
}
