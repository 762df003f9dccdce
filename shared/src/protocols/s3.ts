import { z } from 'zod';
import { field } from '../form-field.ts';
import {
  commonFields,
  directSchema,
  type ProtocolDefinition,
  secretSchema,
  serviceUrlSchema,
  textSchema,
} from './fields.ts';

const regionSchema = z
  .string()
  .trim()
  .regex(/^[\w-]{1,64}$/, 'Enter a region such as eu-central-1.');
const bucketSchema = z
  .string()
  .trim()
  .regex(/^\w[\w.-]{1,254}$/, 'Enter only the name of the bucket.');
const prefixSchema = z
  .string()
  .trim()
  .max(512)
  .regex(/^(?!.*(^|\/)\.\.?(\/|$))/, 'A prefix cannot contain "." or ".." as a folder name.');

export const s3 = {
  title: 'S3',
  address: '{bucket} {root}',
  schema: z.strictObject({
    type: z.literal('s3'),
    endpoint: field(serviceUrlSchema.optional().describe('The URL of the S3 service. Defaults to Amazon S3.'), {
      label: 'Endpoint',
      role: 'account',
      placeholder: 'Amazon S3',
    }),
    region: field(regionSchema.default('us-east-1'), { label: 'Region', role: 'login' }),
    bucket: field(bucketSchema, { label: 'Bucket', role: 'place' }),
    root: field(prefixSchema.default('').describe('A prefix that is added to every object key.'), {
      label: 'Prefix',
      role: 'place',
    }),
    accessKeyId: field(textSchema.regex(/^[!-~]+$/), { label: 'Access key ID', role: 'account' }),
    secretAccessKey: field(secretSchema, { label: 'Secret access key', role: 'secret' }),
    ...commonFields,
    // `direct` has no effect on S3, so it is declared without form information and the form omits it.
    direct: directSchema,
  }),
} satisfies ProtocolDefinition;
