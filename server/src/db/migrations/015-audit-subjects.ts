// Older audit entries contain only names. Replaying their additions, renames, moves and removals shows which entries
// are about the same resource.

import { randomUUID } from 'node:crypto';
import { type Kysely, sql } from 'kysely';

const ROWS_PER_UPDATE = 500;
const RENAME = /(?:^|, )name: ("(?:[^"\\]|\\.)*") to "/;
const MOVE = /^From (?:the team (.+?)|(\S+)) to (?:the team (.+)|(\S+))\.$/s;
/** Matches the detail of a feed or schedule that was ended by someone other than its owner. */
const ENDED_FOR = /^It is (.+?)'s, and used /s;

interface Entry {
  seq: number;
  at: number;
  actor: string | null;
  kind: string;
  action: string;
  subject: string;
  team: string | null;
  team_id: string | null;
  detail: string;
}

interface Resource {
  id: string;
  seqs: number[];
}

/** An owner is a team's id or a user's name, since users cannot be renamed. */
function keyOf(owner: string | null | undefined, name: string | undefined): string {
  return JSON.stringify([owner, name]);
}

function formerNameIn({ action, detail }: Entry): string | undefined {
  const quoted = action === 'changed' ? RENAME.exec(detail)?.[1] : undefined;
  return quoted && JSON.parse(quoted);
}

/**
 * Returns all resources of one kind that the entries mention. `current` holds the resources that were not removed, by
 * owner and name.
 */
function replay(entries: Entry[]): { all: Set<Resource>; current: Map<string, Resource> } {
  const [all, current, teamIds] = [new Set<Resource>(), new Map<string, Resource>(), new Map<string, string>()];
  // An edit that both moves and renames records the move first, already under the new name.
  const renames = new Map(entries.map((entry) => [`${entry.at} ${entry.subject}`, formerNameIn(entry)]));
  for (const entry of entries) {
    const { seq, at, actor, kind, action, subject, team, team_id, detail } = entry;
    if (team && team_id) teamIds.set(team, team_id);
    if (kind === 'team') continue;
    const [moved, fromTeam, fromUser, toTeam, toUser] = (action === 'moved' && MOVE.exec(detail)) || [];
    const owner = moved ? (toUser ?? teamIds.get(toTeam ?? '')) : (team_id ?? ENDED_FOR.exec(detail)?.[1] ?? actor);
    const key = keyOf(owner, subject);
    // A hand-over appends the previous owner to a name that is taken.
    const namesBeforeMove = [renames.get(`${at} ${subject}`), subject, subject.replace(/ \([^()]*\)$/, '')];
    const earlierKeys = moved
      ? namesBeforeMove.map((name) => keyOf(fromUser ?? teamIds.get(fromTeam ?? ''), name))
      : [keyOf(owner, formerNameIn(entry))];
    const knownAs = action === 'added' ? undefined : [key, ...earlierKeys].find((candidate) => current.has(candidate));
    const resource = current.get(knownAs ?? '') ?? { id: randomUUID(), seqs: [] };
    resource.seqs.push(seq);
    all.add(resource);
    current.delete(knownAs ?? '');
    if (action !== 'removed') current.set(key, resource);
  }
  return { all, current };
}

/** Sets `subject_id` on the entries of one kind. A resource that no longer exists gets a new id. */
export async function linkAuditEntries(db: Kysely<unknown>, kind: string): Promise<void> {
  const kinds = ['team', kind, ...(kind === 'connection' ? ['ledger'] : [])];
  const entries = await sql<Entry>`select * from audit where kind in (${sql.join(kinds)}) order by seq`.execute(db);
  const { all, current } = replay(entries.rows);
  const existing = await sql<{ id: string; name: string; owner: string }>`
    select thing.id, thing.name, case when is_team = 1 then users.id else users.name end as owner
    from ${sql.table(`${kind}s`)} as thing join users on users.id = thing.owner_id`.execute(db);
  for (const { id, name, owner } of existing.rows) Object.assign(current.get(keyOf(owner, name)) ?? {}, { id });
  for (const { id, seqs } of all)
    while (seqs.length > 0)
      await sql`update audit set subject_id = ${id} where seq in (${sql.join(seqs.splice(0, ROWS_PER_UPDATE))})`.execute(
        db,
      );
}
