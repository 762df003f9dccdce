import { exactUrl, originOf } from '@towline/shared';
import type { SavedLogins } from '../access/saved-logins.ts';
import type { Job } from '../core/job.ts';
import { joinLink, splitLink } from '../core/link-login.ts';
import type { ListFiles } from '../core/listing.ts';
import type { Remote } from '../core/remote.ts';
import type { JobSources, Reading, RemoteFile, Source } from '../core/source.ts';
import type { Database } from '../db/database.ts';
import type { SecretBox } from '../db/secret-box.ts';
import { checkMayUse } from '../db/usable.ts';
import { listFiles } from '../discovery/list-files.ts';
import { offeringChoice } from '../discovery/offer-choice.ts';
import type { Tools } from '../discovery/reader.ts';
import type { Clock } from '../lib/clock.ts';
import type { Locations } from '../locations/locations.ts';
import { noteListedLink, noteSourceFile } from '../queue/fetched-version.ts';
import type { Link, Network } from '../remotes/common/protocol.ts';
import { RemoteSource } from '../remotes/common/remote-source.ts';
import { openLink } from '../remotes/registry.ts';
import { openSecrets } from './stored-request.ts';

export interface SourceParts {
  database: Database;
  box: SecretBox;
  network: Network;
  clock: Clock;
  locations: Locations;
  logins: SavedLogins;
  /** The address of the Hugging Face Hub. */
  hub: URL;
}

/** How one user reaches what a listing names. */
function toolsFor(ownerId: string, { database, network, clock, locations, logins, hub }: SourceParts): Tools {
  return {
    network,
    clock,
    hub,
    openLocation: (location, signal) =>
      checkMayUse(database.read, ownerId, [location.id]).then(() => locations.open(location, signal)),
    savedLoginFor: (origin) => logins.forSite(ownerId, origin),
  };
}

export function fileLister(parts: SourceParts): ListFiles {
  return (request, signal) => listFiles(request, toolsFor(request.ownerId, parts), signal);
}

/** Calls `note` whenever the source is about to be read from its start. If `note` throws, nothing is read. */
function observed(source: Source, note: (file: RemoteFile) => Promise<void>): Source {
  async function noted<Opened extends Reading | null>(reading: Opened): Promise<Opened> {
    try {
      if (reading) await note(reading.file);
      return reading;
    } catch (error) {
      reading?.close();
      throw error;
    }
  }
  return {
    open: (signal) => source.open(signal).then(noted),
    openIfChanged: (known, signal) => (source.openIfChanged?.(known, signal) ?? source.open(signal)).then(noted),
    async openRange(...call) {
      const answer = await source.openRange(...call);
      if (answer.kind === 'whole') await noted(answer.reading);
      return answer;
    },
    close: () => source.close?.(),
  };
}

export function sourcesOf(job: Job, parts: SourceParts): JobSources {
  const { database, box, network, clock, locations } = parts;
  const { source, name: askedName } = job;
  const { checksumUrl, mirrors = [], ...given } = openSecrets(box, job);
  const tools = toolsFor(job.senderId, parts);
  const forSite = { ...given, origin: source.kind === 'link' ? source.site : '' };

  /** Any other link may have a login of its own. */
  function open(link: string, wish: Pick<Link, 'askedName' | 'allowWebPage'>): Source {
    const { url, userInfo } = splitLink(exactUrl(link));
    const secrets = userInfo ? { origin: originOf(url), userInfo } : forSite;
    return openLink({ url, secrets, savedLoginFor: tools.savedLoginFor, ...wish }, network, clock);
  }

  function files(): JobSources['files'] {
    switch (source.kind) {
      case 'link': {
        const { url, allowWebPage } = source;
        if (job.options.isListed) {
          const note = (file: RemoteFile): Promise<void> => noteListedLink({ database, clock }, job, file);
          return [url, ...mirrors].map((link) => () => observed(open(link, { askedName, allowWebPage }), note));
        }
        if (mirrors.length > 0 || allowWebPage || !job.options.offerChoice)
          return [url, ...mirrors].map((link) => () => open(link, { askedName, allowWebPage }));
        const origin = { kind: 'link', url: joinLink(url, given.userInfo), headers: given.headers } as const;
        return [() => offeringChoice(open(url, { askedName, allowWebPage }), origin, tools)];
      }
      case 'file': {
        const connect = (signal: AbortSignal): Promise<Remote> => locations.open(source.location, signal);
        return [
          () =>
            new RemoteSource(connect, source.path, (entry) =>
              noteSourceFile({ database, clock }, job.id, source.path, entry),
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
