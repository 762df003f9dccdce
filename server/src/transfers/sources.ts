import { exactUrl, originOf } from '@towline/shared';
import type { SavedLogins } from '../accounts/saved-logins.ts';
import type { Database } from '../db/database.ts';
import type { SecretBox } from '../db/secret-box.ts';
import { checkMayUse } from '../db/usage-rights.ts';
import type { Locations } from '../files/locations.ts';
import type { Clock } from '../lib/clock.ts';
import type { ConnectionSlot } from '../model/connection-slot.ts';
import type { Job } from '../model/job.ts';
import { joinLink, splitLink } from '../model/link-login.ts';
import type { ListFiles } from '../model/listing.ts';
import type { Remote } from '../model/remote.ts';
import type { JobSources, Reading, RemoteFile, Source } from '../model/source.ts';
import { recordListedLinkVersion, recordSourceVersion } from '../queue/fetched-version.ts';
import { withListingDetection } from '../storage/listings/detect-listing.ts';
import { listFiles } from '../storage/listings/list-files.ts';
import type { Tools } from '../storage/listings/reader.ts';
import { openLink } from '../storage/protocols.ts';
import type { Link, Network } from '../storage/remote/protocol.ts';
import { RemoteSource } from '../storage/remote/remote-source.ts';
import { openSecrets } from './stored-request.ts';

export interface SourceDependencies {
  database: Database;
  box: SecretBox;
  network: Network;
  clock: Clock;
  locations: Locations;
  logins: SavedLogins;
  /** The address of the Hugging Face Hub. */
  hub: URL;
}

/** Returns what a listing needs to access sources with one user's rights and logins. */
function toolsFor(ownerId: string, { database, network, clock, locations, logins, hub }: SourceDependencies): Tools {
  return {
    network,
    clock,
    hub,
    openLocation: (location, signal) =>
      checkMayUse(database.read, ownerId, [location.id]).then(() => locations.open(location, signal)),
    savedLoginFor: (origin) => logins.forSite(ownerId, origin),
  };
}

export function fileLister(deps: SourceDependencies): ListFiles {
  return (request, signal) => listFiles(request, toolsFor(request.ownerId, deps), signal);
}

/** Calls `onOpen` whenever the source is about to be read from its start. If `onOpen` throws, nothing is read. */
function withOpenHook(source: Source, onOpen: (file: RemoteFile) => Promise<void>): Source {
  async function runHook<Opened extends Reading | null>(reading: Opened): Promise<Opened> {
    try {
      if (reading) await onOpen(reading.file);
      return reading;
    } catch (error) {
      reading?.close();
      throw error;
    }
  }
  return {
    open: (signal) => source.open(signal).then(runHook),
    openIfChanged: (known, signal) => (source.openIfChanged?.(known, signal) ?? source.open(signal)).then(runHook),
    async openRange(...call) {
      const answer = await source.openRange(...call);
      if (answer.kind === 'whole') await runHook(answer.reading);
      return answer;
    },
    close: () => source.close?.(),
  };
}

export function sourcesOf(job: Job, slot: ConnectionSlot | undefined, deps: SourceDependencies): JobSources {
  const { database, box, network, clock, locations } = deps;
  const { source, name: askedName } = job;
  const { checksumUrl, mirrors = [], ...linkSecrets } = openSecrets(box, job);
  const tools = toolsFor(job.senderId, deps);
  const siteSecrets = { ...linkSecrets, origin: source.kind === 'link' ? source.site : '' };

  /** A mirror or checksum link may contain its own login. */
  function open(link: string, linkOptions: Pick<Link, 'askedName' | 'allowWebPage'>): Source {
    const { url, userInfo } = splitLink(exactUrl(link));
    const secrets = userInfo ? { origin: originOf(url), userInfo } : siteSecrets;
    // The slot is for the job's own link. A mirror must not wait for a silent request there.
    const ownSlot = source.kind === 'link' && link === source.url ? slot : undefined;
    return openLink(
      { url, secrets, savedLoginFor: tools.savedLoginFor, slot: ownSlot, ...linkOptions },
      network,
      clock,
    );
  }

  function files(): JobSources['files'] {
    switch (source.kind) {
      case 'link': {
        const { url, allowWebPage } = source;
        if (job.options.isListed && job.isScheduled) {
          const onOpen = (file: RemoteFile): Promise<void> => recordListedLinkVersion({ database, clock }, job, file);
          return [url, ...mirrors].map((link) => () => withOpenHook(open(link, { askedName, allowWebPage }), onOpen));
        }
        if (mirrors.length > 0 || allowWebPage || job.options.isListed || !job.options.offerChoice)
          return [url, ...mirrors].map((link) => () => open(link, { askedName, allowWebPage }));
        const origin = {
          kind: 'link',
          url: joinLink(url, linkSecrets.userInfo),
          headers: linkSecrets.headers,
        } as const;
        return [() => withListingDetection(open(url, { askedName, allowWebPage }), origin, tools)];
      }
      case 'file': {
        const connect = (signal: AbortSignal): Promise<Remote> => locations.open(source.location, signal);
        return [
          () =>
            new RemoteSource(connect, source.path, (entry) =>
              recordSourceVersion({ database, clock }, job.id, source.path, entry),
            ),
        ];
      }
      case 'upload':
        return [];
    }
  }

  return {
    files: files(),
    checksumList: checksumUrl ? () => open(checksumUrl, { askedName: null, allowWebPage: false }) : null,
  };
}
