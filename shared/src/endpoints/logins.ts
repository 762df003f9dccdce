import { z } from 'zod';
import { InputError, parsedTextSchema } from '../input-error.ts';
import { limits } from '../limits.ts';
import { originOf, readLink } from '../link.ts';
import type { Endpoint } from './endpoint.ts';

/** Accepts a bare host or any link on that host, and returns the origin. */
function readSite(text: string): string {
  const url = readLink(text.trim().replace(/^[^/]+$/, '$&/'));
  if (url.username || url.password)
    throw new InputError("Enter only the site's address. The user name and password have their own fields.");
  return originOf(url);
}

const loginSettingsSchema = z.strictObject({
  site: parsedTextSchema(limits.urlLength, readSite).describe(
    "The site's address. Only the scheme, host and port are used.",
  ),
  username: z
    .string()
    .trim()
    .max(255)
    .regex(/^[^:\p{Cc}]*$/u, 'The user name cannot contain a colon or a line break.'),
  password: z.string().max(4096),
});
const loginChangeSchema = loginSettingsSchema.partial({ password: true });
const savedLoginSchema = z.object({ id: z.string(), site: z.string(), username: z.string() });

export type LoginSettings = z.output<typeof loginSettingsSchema>;
export type LoginChange = z.output<typeof loginChangeSchema>;
export type SavedLogin = z.infer<typeof savedLoginSchema>;

export const loginEndpoints = {
  listLogins: {
    method: 'GET',
    path: '/logins',
    summary: 'List the logins that you have saved for sites.',
    response: z.object({ items: z.array(savedLoginSchema) }),
  },
  addLogin: {
    method: 'POST',
    path: '/logins',
    summary:
      'Save a login for a site. Your downloads send it whenever that site asks for a login, including after a redirect.',
    body: loginSettingsSchema,
    response: savedLoginSchema,
    status: 201,
  },
  getLogin: {
    method: 'GET',
    path: '/logins/:id',
    summary: 'Get a saved login, without its password.',
    response: savedLoginSchema,
  },
  changeLogin: {
    method: 'PUT',
    path: '/logins/:id',
    summary:
      'Replace a saved login. If the password is omitted, the stored password is kept, unless the site or the user name changes.',
    body: loginChangeSchema,
    response: savedLoginSchema,
  },
  removeLogin: { method: 'DELETE', path: '/logins/:id', summary: 'Remove a saved login.' },
} as const satisfies Record<string, Endpoint>;
