import { invalidField, type SettingsOf } from '@towline/shared';
import type { Protocol } from '../remote/protocol.ts';
import { S3Remote } from './s3-remote.ts';

export const s3: Protocol<SettingsOf<'s3'>> = {
  open: async (settings, { http }) => new S3Remote(http, settings),
  check({ secretAccessKey }) {
    if (!secretAccessKey) throw invalidField('secretAccessKey', 'Enter the secret access key.');
  },
  advice: {
    onNoWrite: 'Deliveries need the s3:PutObject permission.',
    onNoRemove: 'Without the s3:AbortMultipartUpload permission, the parts of an interrupted upload cannot be deleted.',
  },
};
