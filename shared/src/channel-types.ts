// The types of alert channel. A type's form, its part of the API and the handling of its secrets follow from its entry.

import { z } from 'zod';
import { alertTypeSchema } from './alert.ts';
import { field, type Labelled } from './form-field.ts';
import { parsedTextSchema } from './input-error.ts';
import { labelSchema } from './label.ts';
import { limits } from './limits.ts';
import { readWebLink } from './link.ts';
import { hostSchema, portSchema } from './protocols/fields.ts';
import { teamField } from './team.ts';

export const eventsSchema = z.array(alertTypeSchema).max(100);

const common = {
  name: labelSchema,
  team: teamField,
  events: eventsSchema
    .optional()
    .describe(
      'The alert types to receive. Defaults to every type except transfer.done, file.saved and summary.daily. An e-mail channel also gets summary.daily. An alert about a problem is sent even if no channel subscribes to its type.',
    ),
};
const url = parsedTextSchema(limits.urlLength, (text) => readWebLink(text).href);
const address = z.email({ pattern: z.regexes.html5Email, error: 'This is not a valid e-mail address.' }).max(254);

/** The form shows `fields` in this order. */
function settingsSchema<Type extends string, Fields extends Record<string, Labelled>>(
  type: Type,
  fields: Fields,
): z.ZodObject<typeof common & { type: z.ZodLiteral<Type> } & Fields, z.core.$strict> {
  const error: z.core.$ZodErrorMap = (issue) =>
    issue.code === 'unrecognized_keys'
      ? `A channel of type ${type} has no field ${issue.keys.join(' or ')}.`
      : undefined;
  return z.strictObject({ ...common, type: z.literal(type), ...fields }, { error });
}

/**
 * In the order in which the form offers them. Every type but e-mail needs a `url`, which its messages are posted to.
 * A field with the role `secret` must be entered again when the channel gets another server or account.
 */
export const CHANNEL_TYPES = {
  email: {
    title: 'E-mail',
    schema: settingsSchema('email', {
      to: field(
        z
          .union([z.array(z.string()), z.string().transform((text): string[] => text.match(/[^\s,;]+/g) ?? [])])
          .pipe(z.array(address).min(1).max(50)),
        { label: 'To', kind: 'list' },
      ),
      from: field(address, { label: 'From' }),
      host: field(hostSchema, { label: 'Mail server' }),
      port: field(portSchema.default(587), { label: 'Port' }),
      username: field(z.string().max(255).optional(), { label: 'User name' }),
      password: field(z.string().max(1024).optional(), { label: 'Password', role: 'secret' }),
    }).refine(({ username, password }) => username || !password, {
      path: ['username'],
      message: 'A password is used only with a user name. Enter the user name, or remove the password.',
    }),
  },
  webhook: {
    title: 'Webhook',
    schema: settingsSchema('webhook', {
      url: field(url, { label: 'Address' }),
      // It has no role, because it is never sent and can therefore stay when the address changes.
      secret: field(
        z
          .string()
          .min(1)
          .max(256)
          .optional()
          .describe(
            'If set, each request is signed with this secret. Standard Webhooks libraries need Base64, with or without whsec_.',
          ),
        {
          label: 'Signing secret',
          kind: 'secret',
          hint: 'If set, each request is signed. Standard Webhooks libraries need a Base64 secret.',
        },
      ),
    }),
  },
  ntfy: {
    title: 'ntfy',
    schema: settingsSchema('ntfy', {
      url: field(url.describe('The URL of the ntfy topic.'), {
        label: 'Topic URL',
        placeholder: 'https://ntfy.sh/my-topic',
      }),
      token: field(
        z
          .string()
          .regex(/^[!-~]{1,256}$/)
          .optional(),
        { label: 'Access token', role: 'secret' },
      ),
    }).refine(({ url, token }) => !token || !/^[^/]*\/\/[^/]*@/.test(url), {
      path: ['token'],
      message: 'Use either an access token or a login in the URL, not both.',
    }),
  },
  slack: {
    title: 'Slack',
    schema: settingsSchema('slack', { url: field(url, { label: 'Incoming webhook URL' }) }),
  },
};
