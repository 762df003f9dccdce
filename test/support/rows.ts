import { searchTextOf } from '../../server/src/db/search-text.ts';

/** Returns the row of a finished transfer, for inserting directly into the database. */
export function transferRow(user, number, changes = {}) {
  const request = {
    name: `episode-${number}.mp3`,
    folder: 'podcasts',
    url: `http://127.0.0.1:9/shows/${number % 97}/episode-${number}.mp3`,
  };
  return {
    ...request,
    id: `seed-${number}`,
    owner_id: user.id,
    sender_id: user.id,
    asker_id: user.id,
    source_kind: 'link',
    destination_kind: 'home',
    destination_id: user.id,
    site: 'http://127.0.0.1:9',
    allow_web_page: 0,
    if_exists: 'fail',
    resend: 0,
    mode: 'background',
    status: 'done',
    bytes: 5e7,
    path: request.name,
    sha256: 'a'.repeat(64),
    search_text: searchTextOf(request),
    due_at: 0,
    created_at: Date.now(),
    ended_at: Date.now(),
    ...changes,
  };
}

/** Like `transferRow`, but with the columns that existed up to migration 003. */
export function releasedTransferRow(user, number, changes = {}) {
  const {
    owner_id,
    sender_id: _sender,
    asker_id: _asker,
    source_kind: _source,
    destination_kind: _kind,
    destination_id: _id,
    ...rest
  } = transferRow(user, number);
  return { ...rest, user_id: owner_id, ...changes };
}
