// All protocols, keyed by connection type and by link scheme.
import type { ConnectionSettings, ConnectionType, LinkScheme, SettingsOf } from '@towline/shared';
import { folder } from './folder/protocol.ts';
import { ftp, openFtpLink } from './ftp/protocol.ts';
import { openHttpLink } from './http/http-source.ts';
import type { OpenLink, Protocol } from './remote/protocol.ts';
import { s3 } from './s3/protocol.ts';
import { sftp } from './sftp/protocol.ts';
import { webdav } from './webdav/protocol.ts';

const BY_TYPE: { [Type in ConnectionType]: Protocol<SettingsOf<Type>> } = { sftp, ftp, webdav, s3, folder };

const BY_SCHEME: Record<LinkScheme, OpenLink> = {
  http: openHttpLink,
  https: openHttpLink,
  ftp: openFtpLink,
  ftps: openFtpLink,
};

export function protocolOf({ type }: ConnectionSettings): Protocol<ConnectionSettings> {
  return BY_TYPE[type];
}

export const openLink: OpenLink = (link, ...rest) =>
  BY_SCHEME[link.url.protocol.slice(0, -1) as LinkScheme](link, ...rest);
