// Turns the detail of an audit entry, such as `quotaBytes: null to 1000000`, into sentences. The stored detail uses the
// API's field names, because scripts and log collectors read it too.
import {
  type AuditEntry,
  type AuditKind,
  CHANNEL_TYPES,
  channelFieldsOf,
  type FormField,
  feedSettingsSchema,
  fieldsOf,
  formFieldsOf,
  PROTOCOLS,
  scheduleSettingsSchema,
} from '@towline/shared';
import { capitalize, formatBytes, formatSpeed } from '../../ui/format.ts';
import { typedTimeOf } from '../../ui/timing.ts';

/** JSON has spaces only inside strings, so a value ends at the first space outside a string. */
const JSON_VALUE = String.raw`(?:"(?:\\.|[^"\\])*"|[^" ])+?`;
const CHANGE = new RegExp(String.raw`(\w+)(?:: (${JSON_VALUE}) to (${JSON_VALUE}))?(?:, |$)`, 'gy');

const FIELDS_BY_KIND: Partial<Record<AuditKind, FormField[]>> = {
  feed: Object.values(formFieldsOf(feedSettingsSchema)),
  schedule: Object.values(formFieldsOf(scheduleSettingsSchema)),
  connection: (Object.keys(PROTOCOLS) as (keyof typeof PROTOCOLS)[]).flatMap((type) => fieldsOf(type)),
  channel: (Object.keys(CHANNEL_TYPES) as (keyof typeof CHANNEL_TYPES)[]).flatMap((type) => channelFieldsOf(type)),
};

/** The labels of settings that have no labelled field. Any other name is split into words. */
const LABELS: Record<string, string> = {
  quotaBytes: 'Storage quota',
  bytesPerSecond: 'Speed limit',
  speedPeriods: 'Speed limits by time of day',
  historyDays: 'Days to keep history',
  summaryAt: 'Time of the daily summary',
  url: 'Address',
  allowHosts: 'Allowed private hosts',
  groups: 'Single sign-on groups',
  events: 'Types of alert',
  cron: 'Time',
  every: 'Interval',
  afterFetch: 'After the transfer',
};

function labelOf(kind: AuditKind, name: string): string {
  const field = FIELDS_BY_KIND[kind]?.find((candidate) => candidate.name === name);
  return field?.label ?? LABELS[name] ?? capitalize(name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`));
}

function describeValue(kind: AuditKind, name: string, value: unknown): string {
  if (value === null || value === '') return 'none';
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (name === 'quotaBytes') return formatBytes(Number(value));
  if (name === 'bytesPerSecond') return formatSpeed(Number(value));
  if (name === 'cron') return typedTimeOf(value);
  if (Array.isArray(value)) return value.map((item) => describeValue(kind, '', item)).join(', ') || 'none';
  if (typeof value !== 'object') return typeof value === 'string' ? `“${value}”` : String(value);
  const parts = Object.entries(value).map(
    ([key, item]) => `${labelOf(kind, key).toLowerCase()} ${describeValue(kind, key, item)}`,
  );
  return parts.length > 0 ? `(${parts.join(', ')})` : 'none';
}

/** The detail of a new connection or channel is its type, followed by its address. */
function describeTypeAndAddress(types: Record<string, { title: string }>, detail: string): string[] {
  const [type = '', ...address] = detail.split(' ');
  return [`Type: ${types[type]?.title ?? type}`, `Address: ${address.join(' ')}`];
}

/** Returns the lines to show. A detail that is already a sentence is shown unchanged. */
export function describeAuditDetail({
  kind,
  action,
  detail,
}: Pick<AuditEntry, 'kind' | 'action' | 'detail'>): string[] {
  if (!detail) return [];
  if (kind === 'token') return [`Name: ${detail}`];
  if (action === 'added' && kind === 'connection') return describeTypeAndAddress(PROTOCOLS, detail);
  if (action === 'added' && kind === 'channel') return describeTypeAndAddress(CHANNEL_TYPES, detail);
  if (action === 'added' && kind === 'schedule') return [`Source: ${detail}`];
  const changes = action === 'changed' || (kind === 'team' && action === 'added') ? [...detail.matchAll(CHANGE)] : [];
  if (changes.map(([text]) => text).join('') !== detail) return [detail];
  try {
    return changes.map(([, name = '', before, after]) => {
      if (!before || !after) return `${labelOf(kind, name)}: changed`;
      const [from, to] = [before, after].map((json) => describeValue(kind, name, JSON.parse(json)));
      return `${labelOf(kind, name)}: changed from ${from} to ${to}`;
    });
  } catch {
    // A very long detail is stored truncated.
    return [detail];
  }
}
