import { hasEnded, joinPath, type Transfer } from '@towline/shared';
import type { ReactNode } from 'react';
import { useIsOnServer } from '../../api/connections.ts';
import { useApiQuery } from '../../api/hooks.ts';
import { useMayChangeLink, useRights } from '../../api/rights.ts';
import { CopyField } from '../../ui/CopyField.tsx';
import { Dialog } from '../../ui/Dialog.tsx';
import { Facts } from '../../ui/Facts.tsx';
import { formatDateTime } from '../../ui/format.ts';
import { ErrorNotice } from '../../ui/Notice.tsx';
import { detailHref, fileHref, replaceRoute } from '../../ui/route.ts';
import { transferDisplayState } from '../../ui/transfer-state.ts';
import { RowActions } from './RowActions.tsx';
import { isFixedByNewName } from './retry-offers.ts';
import { SpeedGraph } from './SpeedGraph.tsx';
import { Timeline } from './Timeline.tsx';
import { TransferEditForm } from './TransferEditForm.tsx';
import { TransferProgress } from './TransferRow.tsx';

function TransferProperties({ transfer }: { transfer: Transfer }): ReactNode {
  const { url, source, path, sentBy, fileGone, sha256, connections, attempts, createdAt } = transfer;
  const destination = useRights().destinationOf(transfer);
  const isOnServer = useIsOnServer(destination);
  const fullPath = path && joinPath(destination ?? '', path);
  const properties: [string, ReactNode][] = [
    ['Source', source !== 'link' && <code>{url}</code>],
    ['Delivered as', !isOnServer && fullPath],
    ['Saved as', path && isOnServer && (fileGone ? fullPath : <a href={fileHref(destination, path)}>{fullPath}</a>)],
    ['Open connections', connections],
    ['Attempts', attempts],
    ['Added', formatDateTime(createdAt)],
    ['Sent by', sentBy],
  ];
  return (
    <>
      <Facts facts={properties} />
      {source === 'link' && <CopyField label="Link" value={url} />}
      {sha256 && <CopyField label="SHA-256" value={sha256} />}
    </>
  );
}

function EditFormIfAllowed({ transfer }: { transfer: Transfer }): ReactNode {
  const [mayChangeLink, { may }] = [useMayChangeLink(transfer), useRights()];
  return (
    (hasEnded(transfer) && !isFixedByNewName(transfer) ? mayChangeLink : may('operator', transfer)) && (
      <TransferEditForm transfer={transfer} />
    )
  );
}

export function TransferDetail({ id }: { id: string }): ReactNode {
  const { data: transfer, error } = useApiQuery(
    'get',
    { id },
    { refetchInterval: ({ state }) => (state.data && !hasEnded(state.data) ? 1000 : false) },
  );
  const { data: history } = useApiQuery(
    'history',
    { id },
    { refetchInterval: ({ state }) => (transfer && state.data?.items.at(-1)?.type !== transfer.status ? 1000 : false) },
  );
  return (
    <Dialog title={transfer?.name ?? 'Download'} wide isControlledByUrl onClose={() => replaceRoute(detailHref(null))}>
      <ErrorNotice error={error} />
      {transfer && (
        <>
          <div className={`transfer-main ${transferDisplayState(transfer).tone}`}>
            <TransferProgress transfer={transfer} />
          </div>
          <EditFormIfAllowed transfer={transfer} />
          <RowActions transfer={transfer} inList={false} />
          {history?.speeds && <SpeedGraph speeds={history.speeds} />}
          <TransferProperties transfer={transfer} />
          {history && history.items.length > 0 && <h3>Log</h3>}
          {history && <Timeline events={history.items} />}
        </>
      )}
    </Dialog>
  );
}
