import { invalidField, type SettingsOf } from '@towline/shared';
import type { Protocol } from '../remote/protocol.ts';
import { S3Remote } from './s3-remote.ts';

export const s3: Protocol<SettingsOf<'s3'>> = {
  open: async (settings, { http }) => new S3Remote(http, settings),
  check({ secretAccessKey }) {
    if (!secretAccessKey) throw invalidField('secretAccessKey', 'Give the secret access key.');
  },
  advice: {
    onNoWrite: 'A delivery needs s3:PutObject.',
    onNoRemove: 'Without s3:AbortMultipartUpload, the parts of a broken upload will stay there.',
  },
};
