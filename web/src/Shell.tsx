import './shell.css';
import type { User } from '@towline/shared';
import { type ReactNode, useEffect, useLayoutEffect } from 'react';
import { listenForUpdates } from './api/updates.ts';
import { PasteForm } from './features/paste/PasteForm.tsx';
import { RestoreNotice } from './features/transfers/RestoreNotice.tsx';
import { TransferDetail } from './features/transfers/TransferDetail.tsx';
import { useProgressReports } from './features/transfers/use-progress-reports.ts';
import { findPage, HOME, Navigation } from './Navigation.tsx';
import { ConfirmationDialog } from './ui/Confirmation.tsx';
import { Logo } from './ui/Logo.tsx';
import { OutageNotice } from './ui/OutageNotice.tsx';
import { useRoute } from './ui/route.ts';
import { Toasts } from './ui/Toasts.tsx';

/**
 * The app for a signed-in user. All pages are in one document, so navigating between them does not interrupt the tab's
 * immediate downloads.
 */
export function Shell({ user, notice }: { user: User; notice: ReactNode }): ReactNode {
  const route = useRoute();
  const page = findPage(route.page);
  const detailId = route.query.get('transfer');
  useEffect(listenForUpdates, []);
  useProgressReports(page === HOME ? 'Towline' : `${page.title} · Towline`);
  // Each page starts at its top.
  useLayoutEffect(() => void window.scrollTo(0, 0), [route.page]);

  return (
    <>
      <header className="bar">
        <a href="#/" className="bar-home">
          <Logo />
        </a>
        <Navigation current={page} />
      </header>
      <main className="page">
        {notice}
        <OutageNotice />
        <RestoreNotice />
        {/* Always mounted, so that it receives a paste on any page and keeps its draft during navigation. */}
        <PasteForm userId={user.id} isVisible={page === HOME} />
        <page.content user={user} />
      </main>
      {detailId && <TransferDetail key={detailId} id={detailId} />}
      <ConfirmationDialog />
      <Toasts />
    </>
  );
}
