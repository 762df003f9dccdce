import type { ReactNode } from 'react';
import { useConnections } from '../api/connections.ts';
import { Notice } from './Notice.tsx';
import { pageHref } from './route.ts';

export function ConnectionHoldNotices(): ReactNode {
  return useConnections()
    .filter(({ held }) => held)
    .map(({ id, name, held }) => (
      <Notice key={id} tone="warn">
        {held?.code !== 'disk_missing' ? (
          <>
            “{name}” refused its login, so its transfers wait. <a href="#/connections">Fix it under Connections.</a>
          </>
        ) : (
          <>
            {held?.message} <a href={pageHref('files', { location: name })}>Open it in Files.</a>
          </>
        )}
      </Notice>
    ));
}
