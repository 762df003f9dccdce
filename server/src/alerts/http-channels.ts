import { createHmac } from 'node:crypto';
import { type ChannelSettings, type ChannelType, exactUrl } from '@towline/shared';
import { isoTime } from '../lib/clock.ts';
import type { HttpClient } from '../net/http-client.ts';
import { linkAuthorization } from '../net/http-headers.ts';
import { statusError } from '../net/http-status.ts';
import { bodyWithLink, type Message } from './message.ts';

type HttpType = Exclude<ChannelType, 'email'>;
type Post = { headers: Record<string, string>; body: string };
type BuildPost<Type> = (channel: ChannelSettings<Type>, message: Message, now: number) => Post;

const JSON_TYPE = { 'content-type': 'application/json' };
/** ntfy turns a body of more than 4,096 bytes into an attachment. */
const NTFY_MAX_CHARACTERS = 1000;
const NORMAL_PRIORITY_TYPES = [
  'test',
  'transfer.done',
  'schedule.recovered',
  'feed.recovered',
  'feed.closed',
  'summary.daily',
];

/** Standard Webhooks libraries decode a Base64 secret, with or without its prefix. Any other secret is used as typed. */
function signingKeyOf(secret: string): string | Buffer {
  const encoded = secret.trim().replace(/^whsec_/, '');
  const decoded = Buffer.from(encoded, 'base64');
  const isBase64 = decoded.toString('base64').replaceAll('=', '') === encoded.replaceAll('=', '');
  return isBase64 || secret.startsWith('whsec_') ? decoded : secret;
}

/** Signs the request as Standard Webhooks specifies, so that its libraries can verify the signature. */
function webhookPost({ secret }: ChannelSettings<'webhook'>, message: Message, now: number): Post {
  const body = JSON.stringify({ ...message, at: isoTime(message.at) });
  const timestamp = String(Math.floor(now / 1000));
  const headers = { ...JSON_TYPE, 'webhook-id': message.id, 'webhook-timestamp': timestamp };
  if (!secret) return { headers, body };
  const signature = createHmac('sha256', signingKeyOf(secret))
    .update(`${message.id}.${timestamp}.${body}`)
    .digest('base64');
  return { headers: { ...headers, 'webhook-signature': `v1,${signature}` }, body };
}

/** The text is escaped. Otherwise a file named `<!channel>` would notify everyone in the Slack channel. */
function slackPost(_channel: ChannelSettings<'slack'>, message: Message): Post {
  const text = `${message.title}\n${bodyWithLink(message)}`
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;');
  return { headers: JSON_TYPE, body: JSON.stringify({ text, mrkdwn: false, unfurl_links: false }) };
}

function ntfyPost({ token }: ChannelSettings<'ntfy'>, { type, title, body, url }: Message): Post {
  const headers = {
    title: `=?UTF-8?B?${Buffer.from(title).toString('base64')}?=`,
    priority: NORMAL_PRIORITY_TYPES.includes(type) ? 'default' : 'high',
    ...(url && { click: url }),
  };
  return {
    headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) },
    body: body.slice(0, NTFY_MAX_CHARACTERS),
  };
}

/** For each type of channel, the function that builds the request which is posted to the channel's `url`. */
const POSTS: { [Type in HttpType]: BuildPost<Type> } = {
  webhook: webhookPost,
  ntfy: ntfyPost,
  slack: slackPost,
};

export async function postMessage(
  http: HttpClient,
  channel: ChannelSettings<HttpType>,
  message: Message,
  now: number,
  signal: AbortSignal,
): Promise<void> {
  const url = exactUrl(channel.url);
  const { headers, body } = (POSTS[channel.type] as BuildPost<HttpType>)(channel, message, now);
  const login = url.username && { authorization: linkAuthorization(`${url.username}:${url.password}`) };
  const response = await http.request({
    url,
    method: 'POST',
    headers: { ...login, ...headers },
    body,
    signal,
  });
  response.close();
  if (response.status >= 300) throw statusError(url.host, response, now, '');
}
