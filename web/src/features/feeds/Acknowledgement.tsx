import type { Feed } from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { useApiMutation } from '../api/hooks.ts';
import { useRights } from '../api/rights.ts';
import { Button } from './Button.tsx';
import { FormDialog } from './Dialog.tsx';
import { TextField } from './Field.tsx';
import { formatDateTime } from './format.ts';

export function describeAcknowledgement({ acknowledged }: Feed): string | null {
  if (!acknowledged) return null;
  const { by, at, note } = acknowledged;
  return `Acknowledged by ${by}, ${formatDateTime(at)}${note ? `: ${note}` : '.'}`;
}

/** Shown only for a team's feed, because an acknowledgement exists to inform the other members. */
export function AcknowledgeButton({ feed }: { feed: Feed }): ReactNode {
  const [isDialogOpen, setIsDialogOpen] = useState(false);
  const acknowledging = useApiMutation('acknowledgeFeed', 'listFeeds', 'status', 'listAlerts');
  const { may } = useRights();
  if (!feed.team || feed.status !== 'missing' || !may('operator', feed)) return null;
  const label = feed.acknowledged ? 'New note' : 'Acknowledge';
  return (
    <>
      <Button aria-label={`${label}: ${feed.name}`} onClick={() => setIsDialogOpen(true)}>
        {label}
      </Button>
      {isDialogOpen && (
        <FormDialog
          title={`Acknowledge the alarm for ${feed.name}`}
          submitLabel="Acknowledge"
          onClose={() => setIsDialogOpen(false)}
          onSubmit={(values) => acknowledging.mutateAsync({ id: feed.id, body: { note: values('note') } })}
        >
          <p>The team sees that you are on it, and the alarm does not escalate. It ends when the file comes.</p>
          <TextField name="note" label="Note (optional)" placeholder="I have called the partner." />
        </FormDialog>
      )}
    </>
  );
}
