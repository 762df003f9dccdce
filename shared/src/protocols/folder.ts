import { z } from 'zod';
import { field } from '../form-field.ts';
import { commonFields, type ProtocolDefinition, temporaryNameField } from './fields.ts';

const pathSchema = z
  .string()
  .trim()
  .max(1024)
  .regex(/^\/\P{Cc}*$/u, 'Enter an absolute path on the server, such as /mnt/share.');

export const folder = {
  title: 'Folder on the server',
  address: '{root}',
  needsAdmin: true,
  schema: z.strictObject({
    type: z.literal('folder'),
    root: field(pathSchema, { label: 'Path on the server', role: 'place', placeholder: '/mnt/share' }),
    fileMode: field(
      z
        .string()
        .trim()
        .regex(/^(0?[67][0-7]{2})?$/, 'Enter a mode that lets Towline read and write, such as 664.')
        .default(''),
      {
        label: 'File mode',
        isAdvanced: true,
        placeholder: 'From the umask',
        hint: 'For example, 664. New folders get the matching mode.',
      },
    ),
    group: field(
      z
        .string()
        .trim()
        .regex(/^(\d{1,9}|[a-z_][\w.-]{0,31})?$/i, 'Enter a group name or number.')
        .default(''),
      {
        label: 'Group',
        isAdvanced: true,
        placeholder: "Towline's group",
        hint: 'A group name or number.',
      },
    ),
    temporaryName: temporaryNameField(),
    ...commonFields,
  }),
} satisfies ProtocolDefinition;
