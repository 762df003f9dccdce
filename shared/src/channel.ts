import { z } from 'zod';
import { alertTypeSchema } from './alert.ts';
import { CHANNEL_TYPES, eventsSchema } from './channel-types.ts';
import { type FormField, formFieldsOf } from './form-field.ts';
import { labelSchema } from './label.ts';
import { teamField } from './team.ts';
import { timeSchema } from './transfer.ts';

export type ChannelType = keyof typeof CHANNEL_TYPES;
type SettingsSchema = (typeof CHANNEL_TYPES)[ChannelType]['schema'];

const channelTypeSchema = z.enum(Object.keys(CHANNEL_TYPES) as ChannelType[]);

export const channelSettingsSchema = z.discriminatedUnion(
  'type',
  Object.values(CHANNEL_TYPES).map(({ schema }) => schema) as [SettingsSchema, ...SettingsSchema[]],
  `The type must be one of ${new Intl.ListFormat('en-GB').format(channelTypeSchema.options)}.`,
);

export function channelFieldsOf(type: ChannelType): FormField[] {
  return Object.values(formFieldsOf<z.ZodRawShape>(CHANNEL_TYPES[type].schema));
}

const allFields = channelTypeSchema.options.flatMap(channelFieldsOf);

/** Checks only the JSON type. Null is allowed if the field is optional in any type of channel. */
function changeSchemaOf({ name, kind }: FormField): z.ZodType {
  const byKind: Record<string, z.ZodType> = {
    number: z.number(),
    flag: z.boolean(),
    list: z.union([z.array(z.string()), z.string()]),
  };
  const schema = byKind[kind ?? ''] ?? z.string();
  return allFields.some((field) => field.name === name && !field.required) ? schema.nullable() : schema;
}

/** The changes are fully validated only after they have been merged with the stored settings. */
export const channelChangesSchema = z
  .strictObject({
    name: labelSchema,
    team: teamField,
    events: eventsSchema,
    type: channelTypeSchema,
    ...Object.fromEntries(allFields.map((field) => [field.name, changeSchemaOf(field)])),
  })
  .partial();

export const channelSchema = z.object({
  id: z.string(),
  name: z.string(),
  team: z.string().nullable(),
  type: channelTypeSchema,
  target: z
    .string()
    .describe("The channel's host or recipients. The full address is not returned, because it may contain a secret."),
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
    .describe(
      'The channel was handed over from a removed user. It receives alerts only about the items that were handed over with it.',
    ),
  waiting: z.number().describe('The number of alerts that are waiting to be sent to the channel.'),
  failing: z.string().nullable().describe('The reason why the last message could not be sent.'),
  lastSentAt: timeSchema.nullable(),
});

export type ChannelSettings<Type = ChannelType> = Extract<z.output<typeof channelSettingsSchema>, { type: Type }>;
export type ChannelSettingsInput = z.input<typeof channelSettingsSchema>;
export type ChannelChanges = z.infer<typeof channelChangesSchema> & Record<string, unknown>;
export type Channel = z.infer<typeof channelSchema>;
