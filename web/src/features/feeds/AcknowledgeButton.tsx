import type { Feed } from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { useApiMutation } from '../../api/hooks.ts';
import { useRights } from '../../api/rights.ts';
import { Button } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { TextField } from '../../ui/Field.tsx';

export function AcknowledgeButton({ feed }: { feed: Feed }): ReactNode {
  const [isDialogOpen, setIsDialogOpen] = useState(false);
  const acknowledging = useApiMutation('acknowledgeFeed', 'listFeeds', 'getFeed', 'status', 'listAlerts');
  const { may } = useRights();
  if (feed.status !== 'missing' || !may('operator', feed)) return null;
  const label = feed.acknowledged ? 'Change the note' : 'Acknowledge';
  return (
    <>
      <Button
        className={feed.acknowledged ? '' : 'primary'}
        aria-label={`${label}: ${feed.name}`}
        onClick={() => setIsDialogOpen(true)}
      >
        {label}
      </Button>
      {isDialogOpen && (
        <FormDialog
          title={`Acknowledge the alarm for ${feed.name}`}
          submitLabel="Acknowledge"
          onClose={() => setIsDialogOpen(false)}
          onSubmit={(values) => acknowledging.mutateAsync({ id: feed.id, body: { note: values('note') } })}
        >
          <p>
            {feed.team && 'Your team will see that you are handling this alarm. '}
            {Boolean(feed.escalateAfter) && 'The alarm will not be escalated. '}
            The alarm ends when the file arrives.
          </p>
          <TextField name="note" label="Note (optional)" placeholder="I have called the partner." />
        </FormDialog>
      )}
    </>
  );
}
