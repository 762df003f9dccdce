// A ticket is the Nextcloud app's statement of which user is signed in. The user's browser carries the ticket to
// Towline, but cannot read or change it.

import { MINUTE, Problem, SECOND } from '@towline/shared';
import { z } from 'zod';
import type { Database } from '../db/database.ts';
import type { Nextcloud } from './nextcloud-store.ts';

/** A ticket's time may differ this much from Towline's clock, in either direction. */
export const TICKET_TTL_MS = 2 * MINUTE;

/** A ticket for the dialog cannot be used for a sign-in. Scripts on Nextcloud's pages can obtain such a ticket. */
type TicketPurpose = 'dialog' | 'sign-in';

const ticketSchema = z.object({
  id: z.string().min(16).max(64),
  /** In Unix seconds. */
  issuedAt: z.number(),
  uid: z.string().min(1).max(255),
  /** A random value that the app stores for each user. A new user who gets a deleted user's id has another key. */
  userKey: z.string().min(16).max(64),
  /** For a sign-in: the value that ties the ticket to the browser which started the sign-in. */
  state: z.string(),
  /** A new app password. It is present if the user has just consented. */
  login: z.object({ username: z.string().min(1).max(255), password: z.string().min(1).max(1024) }).nullable(),
});

export type Ticket = z.infer<typeof ticketSchema>;

/** Returns the ticket's content if the ticket is genuine, current and unused. Records the ticket as used. */
export async function redeemTicket(
  database: Database,
  { sharedBox }: Nextcloud,
  purpose: TicketPurpose,
  sealed: string,
  now: number,
): Promise<Ticket> {
  const ticket = sharedBox.open(sealed, purpose, ticketSchema);
  if (!ticket)
    throw new Problem(
      'unauthorized',
      'Towline does not accept the ticket from Nextcloud. An admin must enter the current set-up code in Nextcloud.',
    );
  const issuedAt = ticket.issuedAt * SECOND;
  if (Math.abs(now - issuedAt) > TICKET_TTL_MS)
    throw new Problem(
      'unauthorized',
      'The ticket from Nextcloud has expired. If this happens again, the clocks of Nextcloud and Towline differ.',
    );
  const isUnused = await database.write(async (sql) => {
    await sql.deleteFrom('used_tickets').where('expires_at', '<', now).execute();
    // The row outlives the ticket, because a concurrent request may have checked the ticket's time a moment earlier.
    const row = { id: ticket.id, expires_at: Math.ceil(issuedAt) + 2 * TICKET_TTL_MS };
    const insertion = sql.insertInto('used_tickets').values(row);
    return insertion
      .onConflict((conflict) => conflict.doNothing())
      .returning('id')
      .executeTakeFirst();
  });
  if (!isUnused) throw new Problem('unauthorized', 'The ticket from Nextcloud has already been used.');
  return ticket;
}
