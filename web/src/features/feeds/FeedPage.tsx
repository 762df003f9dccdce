// The page of one expected file. An alarm leads here, so it has everything that is needed to handle the alarm.
import type { Feed, Schedule } from '@towline/shared';
import { Fragment, type ReactNode, useState } from 'react';
import { useApiQuery } from '../../api/hooks.ts';
import { useRights } from '../../api/rights.ts';
import { Button } from '../../ui/Button.tsx';
import { Facts } from '../../ui/Facts.tsx';
import { FeedBadge } from '../../ui/FeedBadge.tsx';
import { formatBytes, formatDateTime, joinDetails } from '../../ui/format.ts';
import { NobodyNotifiedNote } from '../../ui/NoChannelNotice.tsx';
import { ErrorNotice, Notice } from '../../ui/Notice.tsx';
import { pageHref, scheduleHref } from '../../ui/route.ts';
import { Section } from '../../ui/Section.tsx';
import { BackfillDialog } from '../../ui/schedule/BackfillDialog.tsx';
import { ScheduleBadge, ScheduleSummary } from '../../ui/schedule/ScheduleSummary.tsx';
import { TeamBadge } from '../../ui/Team.tsx';
import { zoneOf } from '../../ui/timing.ts';
import { AcknowledgeButton } from './AcknowledgeButton.tsx';
import { splitContact } from './contact.ts';
import { describeAcknowledgement, describeExpectation, describeFeedState } from './describe-feed.ts';
import { FeedMenu } from './FeedMenu.tsx';

const POLLING_OPTIONS = { refetchInterval: 3000 };

function Contact({ text }: { text: string }): ReactNode {
  return splitContact(text).map(({ text, href }, index) => (
    <Fragment key={index}>{href ? <a href={href}>{text}</a> : text}</Fragment>
  ));
}

/** Suggests the day of the run that should have fetched the missing file. That run can be on an earlier day. */
function MissedRunBackfill({
  schedule,
  feed,
  onClose,
}: {
  schedule: Schedule;
  feed: Feed;
  onClose(): void;
}): ReactNode {
  const { data, isPending } = useApiQuery('listRuns', { id: schedule.id });
  if (isPending) return null;
  const { missedDueAt } = feed;
  const run = data?.items.find(({ dueAt }) => missedDueAt !== null && dueAt <= missedDueAt);
  const since = run && run.state !== 'done' ? run.dueAt : missedDueAt;
  return <BackfillDialog schedule={schedule} since={since} onClose={onClose} />;
}

function FetchingScheduleRow({ schedule, feed }: { schedule: Schedule; feed: Feed }): ReactNode {
  const [isBackfilling, setIsBackfilling] = useState(false);
  const mayOperate = useRights().may('operator', schedule);
  return (
    <li className="wraps">
      <div className="grow">
        <a className="text-link" href={scheduleHref(schedule.id)} title="Show runs">
          {schedule.name}
        </a>{' '}
        <ScheduleBadge schedule={schedule} />
        <ScheduleSummary schedule={schedule} />
      </div>
      {mayOperate && (
        <Button aria-label={`Backfill: ${schedule.name}`} onClick={() => setIsBackfilling(true)}>
          Backfill
        </Button>
      )}
      {isBackfilling && <MissedRunBackfill schedule={schedule} feed={feed} onClose={() => setIsBackfilling(false)} />}
    </li>
  );
}

function FetchingSchedules({ feed }: { feed: Feed }): ReactNode {
  const { data, error } = useApiQuery('listFeedSchedules', { id: feed.id }, POLLING_OPTIONS);
  return (
    <Section title="Schedules that fetch this file">
      <ErrorNotice error={error} />
      <ul className="rows">
        {data?.items.map((schedule) => (
          <FetchingScheduleRow key={schedule.id} schedule={schedule} feed={feed} />
        ))}
        {data?.items.length === 0 && (
          <li className="quiet">None of your schedules fetches a file with this name to or from this folder.</li>
        )}
      </ul>
    </Section>
  );
}

function Arrivals({ feed }: { feed: Feed }): ReactNode {
  const { data, error } = useApiQuery('listArrivals', { id: feed.id }, POLLING_OPTIONS);
  return (
    <Section title="Arrivals">
      <ErrorNotice error={error} />
      <ul className="rows">
        {data?.items.map(({ name, size, at, day, late }) => (
          <li key={name + at}>
            <div className="grow">
              {name} {late && <span className="badge warn">Late</span>}
              <p className="quiet">
                {joinDetails([
                  formatBytes(size),
                  `arrived ${formatDateTime(at, zoneOf(feed))}`,
                  day ? `counted for ${day}` : 'not counted for any day',
                ])}
              </p>
            </div>
          </li>
        ))}
        {data?.items.length === 0 && <li className="quiet">No file has arrived yet.</li>}
      </ul>
    </Section>
  );
}

function FeedSummary({ feed }: { feed: Feed }): ReactNode {
  const { status, acknowledged, problem, unheard, contact, owner } = feed;
  const channels = useApiQuery('listChannels', {}).data?.items ?? [];
  return (
    <div className="card padded stack">
      {status === 'missing' && (
        <Notice tone={acknowledged ? 'warn' : 'bad'}>
          <div className="cluster spread">
            <p>
              <strong>This file is missing.</strong> {describeAcknowledgement(feed)}
            </p>
            <AcknowledgeButton feed={feed} />
          </div>
        </Notice>
      )}
      {problem && <Notice tone="warn">The folder cannot be listed. {problem}</Notice>}
      <div className="grow">
        <p>{describeExpectation(feed, channels)}</p>
        <p className="quiet">{describeFeedState(feed)}</p>
        {unheard && <NobodyNotifiedNote when="the file is missing" />}
      </div>
      <Facts
        facts={[
          ['Partner contact', contact ? <Contact text={String(contact)} /> : 'Not entered'],
          ['Owner', <Contact key="owner" text={String(owner)} />],
        ]}
      />
    </div>
  );
}

export function FeedPage({ id }: { id: string }): ReactNode {
  const { data: feed, error } = useApiQuery('getFeed', { id }, POLLING_OPTIONS);
  return (
    <div className="stack">
      <div>
        <a className="quiet" href={pageHref('expected-files')}>
          All expected files
        </a>
        <div className="cluster">
          <h1 className="grow">
            {feed?.name ?? 'Expected file'} <TeamBadge team={feed?.team} />
            {feed && <FeedBadge feed={feed} />}
          </h1>
          {feed && <FeedMenu feed={feed} />}
        </div>
      </div>
      <ErrorNotice error={error} />
      {feed && (
        <>
          <FeedSummary feed={feed} />
          <FetchingSchedules feed={feed} />
          <Arrivals feed={feed} />
        </>
      )}
    </div>
  );
}
