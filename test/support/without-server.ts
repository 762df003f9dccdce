// The real sources and listings, over the real HTTP client and dialer, without a Towline server around them.
import { originOf, readLink } from '@towline/shared';
import { version } from '../../package.json';
import { readConfig } from '../../server/src/app/config.ts';
import { splitLink } from '../../server/src/model/link-login.ts';
import { Dialer } from '../../server/src/net/dialer.ts';
import { HttpClient } from '../../server/src/net/http-client.ts';
import { systemTcp } from '../../server/src/net/tcp.ts';
import { listFiles } from '../../server/src/storage/listings/list-files.ts';
import { openLink } from '../../server/src/storage/protocols.ts';
import { previewOf } from '../../server/src/transfers/groups/group-preview.ts';
import { SkippingClock } from './clock.ts';
import { speedUp } from './fast-clock.ts';
import { onEnd } from './scope.ts';

const config = readConfig({ TOWLINE_ALLOW_HOSTS: '127.0.0.1' });

/** A client for the sites on loopback. Its `clock` runs fast, and its sockets close when the test ends. */
export function startClient({
  timeoutMs = config.TOWLINE_STALL_TIMEOUT,
  proxy = config.proxy,
  allowedHosts = config.TOWLINE_ALLOW_HOSTS,
} = {}) {
  const dialer = new Dialer({
    tcp: systemTcp,
    proxy,
    timeoutMs,
    allowedHosts: () => allowedHosts,
  });
  const http = new HttpClient(dialer, timeoutMs, `Towline/${version}`);
  onEnd(() => http.closeIdle());
  const network = { dialer, http, timeoutMs };
  const clock = speedUp(new SkippingClock());
  const savedLoginFor = async () => null;
  const tools = { network, clock, hub: new URL(config.TOWLINE_HUGGING_FACE_URL), savedLoginFor };

  /** The `Source` for a pasted link. */
  function sourceOf(link, { headers, name = null, allowWebPage = false, slot } = {}) {
    const { url, userInfo } = splitLink(readLink(link));
    const secrets = { origin: originOf(url), userInfo, headers };
    return openLink({ url, secrets, savedLoginFor, askedName: name, allowWebPage, slot }, network, clock);
  }

  /** Takes the body of a `previewGroup` request, and resolves to the part of the reply that comes from the listing. */
  function preview({ url, headers, ...choice }) {
    const source = { kind: 'link', url: readLink(url), headers };
    const list = (request, signal) => listFiles(request, tools, signal);
    return previewOf(list, { source, withChecksums: false, ...choice }, new AbortController().signal);
  }

  const previewPaths = async (request) => (await preview(request)).items.map(({ path }) => path);
  return { clock, http, tools, sourceOf, preview, previewPaths };
}
