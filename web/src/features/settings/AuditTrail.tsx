import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { type AuditEntry, type AuditKind, auditKindSchema, type User } from '@towline/shared';
import { Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { useApiQuery } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { SelectField, TextField } from '../../ui/Field.tsx';
import { capitalize, formatDateTimeWithSeconds, startOfDay } from '../../ui/format.ts';
import { EmptyState, ErrorNotice } from '../../ui/Notice.tsx';
import { currentHrefWith, replaceRoute, useRoute } from '../../ui/route.ts';
import { SearchField } from '../../ui/SearchField.tsx';
import { TeamBadge } from '../../ui/Team.tsx';
import { describeAuditDetail } from './describe-audit.ts';

const KIND_LABELS: Record<AuditKind, string> = {
  session: 'Sign-ins',
  token: 'Tokens',
  user: 'Users',
  team: 'Teams',
  connection: 'Connections',
  channel: 'Channels',
  feed: 'Expected files',
  schedule: 'Schedules',
  ledger: 'Repeated deliveries',
  server: 'Server settings',
};

const ACTION_LABELS: Record<string, string> = {
  'session.signed_in': 'Signed in',
  'session.signed_out': 'Signed out',
  'session.refused': 'Sign-in refused',
  'session.link_made': 'Sign-in link created',
  'token.added': 'Token created for the user',
  'token.replaced': 'Token replaced for the user',
  'token.removed': 'Token revoked for the user',
  'user.linked': 'Account linked',
  'user.unlinked': 'Account unlinked',
  'user.kept_as_admin': 'Admin role kept',
  'user.password_refused': 'Password change refused',
  'schedule.paused': 'Schedule disabled',
  'schedule.resumed': 'Schedule enabled',
  'ledger.overridden': 'File delivered again',
  'server.changed': 'Server settings changed',
  'team.member_added': 'Member added',
  'team.member_changed': 'Role changed',
  'team.member_removed': 'Member removed',
};

const VIA_LABELS: Record<AuditEntry['via'], string> = {
  browser: 'in a browser',
  token: 'with a token',
  sso: 'by single sign-on',
  'command line': 'on the command line',
};

function Entry({
  entry: { at, actor, via, address, kind, action, subject, team, detail },
}: {
  entry: AuditEntry;
}): ReactNode {
  const actionLabel =
    ACTION_LABELS[`${kind}.${action}`] ?? `${kind === 'feed' ? 'Expected file' : capitalize(kind)} ${action}`;
  return (
    <li>
      <div className="grow">
        <strong>{actionLabel}</strong>
        {subject && kind !== 'server' && `: ${subject}`} {kind !== 'team' && <TeamBadge team={team} />}
        {describeAuditDetail({ kind, action, detail }).map((line) => (
          <p key={line}>{line}</p>
        ))}
        <p className="quiet">
          {[
            formatDateTimeWithSeconds(at),
            [actor, VIA_LABELS[via]].filter(Boolean).join(' '),
            address && `from ${address}`,
          ]
            .filter(Boolean)
            .join(' · ')}
        </p>
      </div>
    </li>
  );
}

export function AuditTrail({ user }: { user: User }): ReactNode {
  const { query } = useRoute();
  const [team = '', actor = '', subject = '', kind = '', from = '', to = ''] = [
    'team',
    'actor',
    'subject',
    'kind',
    'from',
    'to',
  ].map((key) => query.get(key) ?? '');
  const filter = {
    team,
    actor,
    subject,
    kind: auditKindSchema.safeParse(kind).data,
    since: startOfDay(from),
    before: startOfDay(to, 1),
  };
  const teams = (useApiQuery('listTeams', {}).data?.items ?? []).filter(
    ({ id }) => user.admin || user.teams.some((membership) => membership.id === id && membership.role === 'manager'),
  );
  const { data, error, hasNextPage, fetchNextPage } = useInfiniteQuery({
    queryKey: ['listAudit', filter],
    queryFn: ({ pageParam: cursor, signal }) =>
      api.call('listAudit', { query: { ...filter, cursor: cursor || undefined }, signal }),
    initialPageParam: '',
    getNextPageParam: ({ next }) => next,
    placeholderData: keepPreviousData,
  });
  const filterChangeHandler =
    (key: string) =>
    ({ target }: { target: { value: string } }): void =>
      replaceRoute(currentHrefWith({ [key]: target.value }));
  const entries = data?.pages.flatMap(({ items }) => items);
  return (
    <section className="stack">
      <h2>Audit trail</h2>
      <search className="columns narrow">
        <SearchField
          label="User"
          placeholder="A user name"
          value={actor}
          onSearch={(name) => replaceRoute(currentHrefWith({ actor: name }))}
        />
        <SelectField
          label="Category"
          options={[['', 'Any'], ...Object.entries(KIND_LABELS)]}
          value={kind}
          onChange={filterChangeHandler('kind')}
        />
        <SearchField
          label="Name of the item"
          placeholder="Current or former"
          value={subject}
          onSearch={(name) => replaceRoute(currentHrefWith({ subject: name }))}
        />
        {teams.length > 0 && (
          <SelectField
            label="Team"
            options={[['', 'Any'], ...teams.map(({ id, name }): [string, string] => [id, name])]}
            value={team}
            onChange={filterChangeHandler('team')}
          />
        )}
        <TextField label="From" type="date" max="9998-12-31" value={from} onChange={filterChangeHandler('from')} />
        <TextField label="Until" type="date" max="9998-12-31" value={to} onChange={filterChangeHandler('to')} />
      </search>
      <ErrorNotice error={error} />
      {entries && !error && (
        <div className="card">
          {entries.length === 0 && <EmptyState icon={Search} title="Nothing found" />}
          <ul className="rows">
            {entries.map((entry) => (
              <Entry key={entry.id} entry={entry} />
            ))}
          </ul>
        </div>
      )}
      {hasNextPage && <Button onClick={() => fetchNextPage()}>Show more</Button>}
    </section>
  );
}
