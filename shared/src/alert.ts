import { z } from 'zod';
import { readText } from './input-error.ts';
import { labelSchema } from './label.ts';
import { limits } from './limits.ts';
import { readWebLink } from './link.ts';
import { hostSchema, portSchema } from './protocols/fields.ts';
import { teamField } from './team.ts';
import { timeSchema } from './transfer.ts';

export const alertTypeSchema = z.enum([
  'transfer.failed',
  'transfer.done',
  'file.saved',
  'connection.held',
  'queue.stalled',
  'schedule.nothing',
  'schedule.failed',
  'schedule.recovered',
  'feed.missing',
  'feed.escalated',
  'feed.acknowledged',
  'feed.recovered',
  'feed.closed',
  'clock.behind',
  'summary.daily',
]);

export type AlertType = z.infer<typeof alertTypeSchema>;

export const TROUBLE_TYPES: AlertType[] = alertTypeSchema.options.filter(
  (type) => !['transfer.done', 'file.saved', 'summary.daily'].includes(type),
);

const GOOD_NEWS: AlertType[] = ['feed.acknowledged', 'feed.recovered', 'schedule.recovered'];

/** An alarm reaches a channel whenever its owner has one, even if no channel wants its type. */
export function isAlarm(type: AlertType): boolean {
  return TROUBLE_TYPES.includes(type) && !GOOD_NEWS.includes(type);
}

const channelTypeSchema = z.enum(['webhook', 'slack', 'ntfy', 'email']);
const common = {
  name: labelSchema,
  team: teamField,
  events: z
    .array(alertTypeSchema)
    .max(100)
    .optional()
    .describe(
      'Left out: all trouble, and for e-mail also the daily summary. An alarm that no channel wants is sent anyway.',
    ),
};
const url = readText(limits.urlLength, (text) => readWebLink(text).href);
const address = z.email({ pattern: z.regexes.html5Email, error: 'This is not an e-mail address.' }).max(254);

/** Names the type when a field belongs to another type of channel. */
function onlyFieldsOf(type: string): { error: z.core.$ZodErrorMap } {
  return {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `A channel of the type ${type} has no ${issue.keys.join(' or ')}.`
        : undefined,
  };
}

export const channelSettingsSchema = z.discriminatedUnion(
  'type',
  [
    z.strictObject(
      {
        ...common,
        type: z.literal('webhook'),
        url,
        secret: z
          .string()
          .min(1)
          .max(256)
          .optional()
          .describe(
            'With it, each request is signed. Standard Webhooks libraries need Base64, with or without whsec_.',
          ),
      },
      onlyFieldsOf('webhook'),
    ),
    z.strictObject({ ...common, type: z.literal('slack'), url }, onlyFieldsOf('slack')),
    z
      .strictObject(
        {
          ...common,
          type: z.literal('ntfy'),
          url: url.describe("The topic's address."),
          token: z
            .string()
            .regex(/^[!-~]{1,256}$/)
            .optional(),
        },
        onlyFieldsOf('ntfy'),
      )
      .refine(({ url, token }) => !token || !/^[^/]*\/\/[^/]*@/.test(url), {
        path: ['token'],
        message: 'Give either a token or a login in the address, not both.',
      }),
    z
      .strictObject(
        {
          ...common,
          type: z.literal('email'),
          host: hostSchema,
          port: portSchema.default(587),
          username: z.string().max(255).optional(),
          password: z.string().max(1024).optional(),
          from: address,
          to: z
            .union([z.array(z.string()), z.string().transform((text): string[] => text.match(/[^\s,;]+/g) ?? [])])
            .pipe(z.array(address).min(1).max(50)),
        },
        onlyFieldsOf('email'),
      )
      .refine(({ username, password }) => username || !password, {
        path: ['username'],
        message: 'A password is used only with a user name. Enter the user name, or remove the password.',
      }),
  ],
  'The type is one of email, webhook, ntfy and slack.',
);

/** Checked in full once it has been laid over the stored settings. */
export const channelChangesSchema = z
  .strictObject({
    name: labelSchema,
    team: teamField,
    events: z.array(alertTypeSchema).max(100),
    type: channelTypeSchema,
    url: z.string(),
    secret: z.string().nullable(),
    token: z.string().nullable(),
    host: z.string(),
    port: z.number().nullable(),
    username: z.string().nullable(),
    password: z.string().nullable(),
    from: z.string(),
    to: z.union([z.array(z.string()), z.string()]),
  })
  .partial();

export const channelSchema = z.object({
  id: z.string(),
  name: z.string(),
  team: z.string().nullable(),
  type: channelTypeSchema,
  target: z.string().describe('Its host or recipients. The rest of its address may be a secret.'),
  mail: z
    .object({
      host: z.string(),
      port: z.number(),
      username: z.string().nullable(),
      from: z.string(),
      to: z.array(z.string()),
    })
    .nullable(),
  events: z.array(alertTypeSchema),
  inherited: z
    .boolean()
    .describe('It came from a removed user, and is notified only about what was handed over with it.'),
  waiting: z.number().describe('Alerts that it has yet to be sent.'),
  failing: z.string().nullable().describe('Why its last message did not go.'),
  lastSentAt: timeSchema.nullable(),
});

export const alertSchema = z.object({
  id: z.string(),
  type: alertTypeSchema,
  team: z.string().nullable(),
  title: z.string(),
  body: z.string(),
  at: timeSchema,
  seen: z.boolean(),
});

/** What `file.saved` has as `file`. */
export const savedFileEventSchema = z.object({
  id: z.string().describe("The transfer's."),
  location: z.string().nullable().describe('The name of a connection; null for your files.'),
  path: z.string(),
  size: z.number(),
  sha256: z.string(),
  group: z.string().nullable(),
});

export type SavedFileEvent = z.infer<typeof savedFileEventSchema>;
export type ChannelSettings = z.output<typeof channelSettingsSchema>;
export type ChannelSettingsInput = z.input<typeof channelSettingsSchema>;
export type ChannelChanges = z.infer<typeof channelChangesSchema>;
export type Channel = z.infer<typeof channelSchema>;
export type Alert = z.infer<typeof alertSchema>;
