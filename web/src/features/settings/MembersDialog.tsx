import type { Team, TeamRole } from '@towline/shared';
import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { askToRemove } from '../../ui/Confirmation.tsx';
import { Dialog, FormDialog } from '../../ui/Dialog.tsx';
import { SelectField } from '../../ui/Field.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { capitalize } from '../../ui/format.ts';
import { ErrorNotice } from '../../ui/Notice.tsx';
import { pageHref } from '../../ui/route.ts';

type Member = Team['members'][number];

/** The queries that a change of a team makes stale. */
export const TEAM_QUERIES = ['listTeams', 'listNonMembers', 'session', 'listUsers'] as const;

const ROLES: Record<TeamRole, string> = {
  viewer: 'Viewer: sees transfers, status and alerts',
  operator: 'Operator: can also send, retry and acknowledge',
  manager: 'Manager: can also edit settings and members',
};

function NewMemberField({ team }: { team: Team }): ReactNode {
  const { data, error } = useApiQuery('listNonMembers', { id: team.id });
  const options = data?.items.map(({ name }): [string, string] => [name, name]) ?? [];
  return (
    <>
      <SelectField
        name="name"
        label="User"
        options={[['', 'Choose a user'], ...options]}
        hint={
          data &&
          options.length === 0 &&
          'All users are already members. An admin can add users under Settings > Users.'
        }
        required
      />
      <ErrorNotice error={error} />
    </>
  );
}

function MemberDialog({ team, member, onClose }: { team: Team; member: Member | null; onClose(): void }): ReactNode {
  const settingMember = useApiMutation('setMember', ...TEAM_QUERIES);
  const save = (values: FormValues): Promise<unknown> =>
    settingMember.mutateAsync({
      id: team.id,
      userName: member?.name ?? values('name'),
      body: { role: values('role') as TeamRole },
    });
  return (
    <FormDialog
      title={member ? `Role of ${member.name}` : `New member of ${team.name}`}
      submitLabel="Save"
      onClose={onClose}
      onSubmit={save}
    >
      {!member && <NewMemberField team={team} />}
      <SelectField
        name="role"
        label="Role"
        options={Object.entries(ROLES)}
        defaultValue={member?.role ?? 'operator'}
        hint={
          member &&
          member.role !== 'viewer' &&
          `If you choose Viewer, the unfinished team transfers of ${member.name} are cancelled.`
        }
      />
    </FormDialog>
  );
}

export function MembersDialog({
  team,
  mayManage,
  onClose,
}: {
  team: Team;
  mayManage: boolean;
  onClose(): void;
}): ReactNode {
  const [editing, setEditing] = useState<{ member: Member | null } | null>(null);
  const removing = useApiMutation('removeMember', ...TEAM_QUERIES);
  const remove = ({ name, byGroup }: Member): void =>
    askToRemove(
      name,
      `${name} immediately loses access to ${team.name}, and their unfinished team transfers are cancelled. Everything that they have set up for the team is kept.${byGroup ? ' They are not added again at their next sign-in.' : ''}`,
      () => removing.mutateAsync({ id: team.id, userName: name }),
    );
  return (
    <Dialog title={`Members of ${team.name}`} onClose={onClose}>
      <ul className="rows">
        {team.members.map((member) => (
          <li key={member.name}>
            <div className="grow">
              {member.name}
              <p className="quiet">
                {capitalize(member.role)}
                {member.byGroup && ', from a single sign-on group'}
              </p>
            </div>
            {mayManage && (
              <div className="row-actions">
                <Button aria-label={`Change role: ${member.name}`} onClick={() => setEditing({ member })}>
                  Change role
                </Button>
                <Button aria-label={`Remove: ${member.name}`} onClick={() => remove(member)}>
                  Remove
                </Button>
              </div>
            )}
          </li>
        ))}
        {team.members.length === 0 && <li className="quiet">This team has no members yet.</li>}
      </ul>
      {mayManage && (
        <div className="cluster form-actions">
          <a className="button plain" href={pageHref('settings/audit', { team: team.id })}>
            Audit trail
          </a>
          <Button icon={Plus} onClick={() => setEditing({ member: null })}>
            New member
          </Button>
        </div>
      )}
      {editing && <MemberDialog team={team} member={editing.member} onClose={() => setEditing(null)} />}
    </Dialog>
  );
}
