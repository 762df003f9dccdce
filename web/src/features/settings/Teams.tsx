import { invalidField, type Team, type TeamRole, teamRoleSchema, type User } from '@towline/shared';
import { Pencil, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '../../api/client.ts';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { useSession } from '../../api/session.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { Dialog, FormDialog } from '../../ui/Dialog.tsx';
import { Checkbox, SelectField, TextField } from '../../ui/Field.tsx';
import type { Submission } from '../../ui/Form.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { RemoveButton } from '../../ui/RemoveButton.tsx';
import { pageHref } from '../../ui/route.ts';
import { Section } from '../../ui/Section.tsx';
import { useEdit } from '../../ui/use-edit.ts';

type Member = Team['members'][number];

const MAX_NAMES_SHOWN = 8;
const AFFECTED_ENDPOINTS = ['listTeams', 'session', 'listUsers'] as const;
const ROLES: Record<TeamRole, string> = {
  viewer: 'Viewer: sees status, alerts and transfers',
  operator: 'Operator: also sends, retries and acknowledges',
  manager: 'Manager: also changes things and members',
};

function readSettings(values: FormValues): Pick<Team, 'name' | 'groups'> {
  return {
    name: values('name'),
    groups: Object.fromEntries(teamRoleSchema.options.map((role) => [role, values(role)])),
  };
}

function TeamDialog({ team, onClose }: { team: Team | null; onClose(): void }): ReactNode {
  const [adding, changing] = [
    useApiMutation('addTeam', ...AFFECTED_ENDPOINTS),
    useApiMutation('changeTeam', ...AFFECTED_ENDPOINTS),
  ];
  const { merge } = useEdit(team, () => api.call('getTeam', { id: team?.id ?? '' }));
  const hasSso = useSession()?.signInBy.sso;
  async function save(values: FormValues, { initial }: Submission): Promise<unknown> {
    if (team) {
      const { name, groups } = await merge(readSettings(initial), readSettings(values));
      return changing.mutateAsync({ id: team.id, body: { name, ...(hasSso && { groups }) } });
    }
    return adding.mutateAsync({ body: { ...readSettings(values), joins: values('joins') === 'on' } });
  }
  return (
    <FormDialog
      title={team ? `Change ${team.name}` : 'New team'}
      submitLabel="Save"
      controlNames={Object.fromEntries(teamRoleSchema.options.map((role) => [`groups.${role}`, role]))}
      onClose={onClose}
      onSubmit={save}
    >
      <TextField
        name="name"
        label="Name"
        defaultValue={team?.name}
        hint={team && 'Scripts that name the team must be given a new name.'}
        required
      />
      {hasSso &&
        teamRoleSchema.options.map((role) => (
          <TextField
            key={role}
            name={role}
            label={`Sign-on group of its ${role}s`}
            placeholder="None"
            defaultValue={team?.groups[role]}
          />
        ))}
      {!team && <Checkbox name="joins" label="Make me a manager of it" defaultChecked />}
    </FormDialog>
  );
}

function MemberDialog({ team, member, onClose }: { team: Team; member: Member | null; onClose(): void }): ReactNode {
  const settingMember = useApiMutation('setMember', ...AFFECTED_ENDPOINTS);
  function save(values: FormValues): Promise<unknown> {
    const userName = member?.name ?? values('name').trim();
    if (!member && team.members.some(({ name }) => name.toLowerCase() === userName.toLowerCase()))
      throw invalidField('name', `${userName} is a member already.`);
    return settingMember.mutateAsync({ id: team.id, userName, body: { role: values('role') as TeamRole } });
  }
  return (
    <FormDialog
      title={member ? `Role of ${member.name}` : `New member of ${team.name}`}
      submitLabel="Save"
      onClose={onClose}
      onSubmit={save}
    >
      {!member && <TextField name="name" label="User name" required />}
      <SelectField
        name="role"
        label="Role"
        options={Object.entries(ROLES)}
        defaultValue={member?.role ?? 'operator'}
        hint={member && member.role !== 'viewer' && 'As a viewer, what they have sent and is unfinished is cancelled.'}
      />
    </FormDialog>
  );
}

function MembersDialog({ team, mayManage, onClose }: { team: Team; mayManage: boolean; onClose(): void }): ReactNode {
  const [editing, setEditing] = useState<{ member: Member | null } | null>(null);
  const removing = useApiMutation('removeMember', ...AFFECTED_ENDPOINTS);
  return (
    <Dialog title={`Members of ${team.name}`} onClose={onClose}>
      <ul className="rows">
        {team.members.map((member) => (
          <li key={member.name}>
            <div className="grow">
              {member.name}
              <p className="quiet">
                {ROLES[member.role].split(':')[0]}
                {member.byGroup && ', by a sign-on group'}
              </p>
            </div>
            {mayManage && (
              <div className="row-actions">
                <IconButton
                  icon={Pencil}
                  label="Change role"
                  subject={member.name}
                  onClick={() => setEditing({ member })}
                />
                <RemoveButton
                  name={member.name}
                  onRemove={() => removing.mutateAsync({ id: team.id, userName: member.name })}
                >
                  They lose sight of {team.name} at once, and what they have sent and is unfinished is cancelled. What
                  they have set up for the team stays.
                  {member.byGroup && ' They are not added again at their next sign-on.'}
                </RemoveButton>
              </div>
            )}
          </li>
        ))}
        {team.members.length === 0 && <li className="quiet">It has none yet.</li>}
      </ul>
      {mayManage && (
        <div className="cluster form-actions">
          <a className="button plain" href={pageHref('audit', { team: team.id })}>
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

function TeamRow({ team, self }: { team: Team; self: User }): ReactNode {
  const { id, name, members } = team;
  const [dialog, setDialog] = useState<'members' | 'change' | null>(null);
  const removing = useApiMutation('removeTeam', ...AFFECTED_ENDPOINTS);
  const role = self.teams.find((membership) => membership.id === id)?.role;
  const names = members.slice(0, MAX_NAMES_SHOWN).map((member) => member.name);
  return (
    <li className="wraps">
      <div className="grow">
        <strong>{name}</strong> {role && <span className="badge busy">You: {role}</span>}
        <p className="quiet">
          {names.join(', ') + (members.length > MAX_NAMES_SHOWN ? ', and more' : '') || 'No members'}
        </p>
      </div>
      <div className="row-actions">
        <Button aria-label={`Members: ${name}`} onClick={() => setDialog('members')}>
          Members
        </Button>
        {self.admin && (
          <>
            <IconButton icon={Pencil} label="Change" subject={name} onClick={() => setDialog('change')} />
            <RemoveButton name={name} onRemove={() => removing.mutateAsync({ id })}>
              Its history and alerts are deleted. Its members keep their accounts.
            </RemoveButton>
          </>
        )}
      </div>
      {dialog === 'members' && (
        <MembersDialog team={team} mayManage={self.admin || role === 'manager'} onClose={() => setDialog(null)} />
      )}
      {dialog === 'change' && <TeamDialog team={team} onClose={() => setDialog(null)} />}
    </li>
  );
}

/** Shown to team members. Also shown to an admin if there are other users or single sign-on is enabled. */
export function Teams({ self }: { self: User }): ReactNode {
  const teams = useApiQuery('listTeams', {}, { refetchInterval: 30_000 }).data?.items ?? [];
  const users = useApiQuery('listUsers', {}, { enabled: self.admin }).data?.items ?? [];
  const hasSso = useSession()?.signInBy.sso;
  const [adding, setAdding] = useState(false);
  if (teams.length === 0 && !(self.admin && (users.length > 1 || hasSso))) return null;
  return (
    <Section
      title="Teams"
      description="A team shares connections, server folders, channels, feeds and schedules."
      action={
        self.admin && (
          <Button icon={Plus} onClick={() => setAdding(true)}>
            New team
          </Button>
        )
      }
    >
      <ul className="rows">
        {teams.map((team) => (
          <TeamRow key={team.id} team={team} self={self} />
        ))}
      </ul>
      {adding && <TeamDialog team={null} onClose={() => setAdding(false)} />}
    </Section>
  );
}
