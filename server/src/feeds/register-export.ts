import type { FeedSettings } from '@towline/shared';
import { fitsInDueBy, writeDueBy } from './due-by.ts';
import { writeList, writeRow, writeText } from './register-cells.ts';

export const COLUMNS = [
  'feed',
  'folder',
  'pattern',
  'due_by',
  'business_days_only',
  'contact',
  'owner',
  'grace',
  'channels',
  'timezone',
] as const;

export type Column = (typeof COLUMNS)[number];

/**
 * A home folder that contains a colon gets the prefix `./`. Otherwise the part before the colon would be read as a
 * connection name.
 */
function writeFolderCell({ connection, folder }: FeedSettings): string {
  if (connection) return `${connection}:${folder}`;
  return folder.replace(/\{[^{}]*\}/g, '').includes(':') ? `./${folder}` : folder;
}

function cellsOf(feed: FeedSettings): Record<Column, string> {
  return {
    feed: feed.name,
    folder: writeFolderCell(feed),
    pattern: feed.pattern,
    due_by: writeDueBy(feed),
    business_days_only: feed.businessDaysOnly ? 'yes' : 'no',
    contact: feed.contact,
    owner: feed.owner,
    grace: feed.grace,
    channels: writeList(feed.channels),
    timezone: feed.timezone && !fitsInDueBy(feed.timezone) ? feed.timezone : '',
  };
}

/** The column `timezone` is written only if a feed has a time zone that `due_by` cannot hold. */
export function writeRegister(feeds: FeedSettings[]): string {
  const all = feeds.map(cellsOf);
  const columns = COLUMNS.filter((column) => column !== 'timezone' || all.some(({ timezone }) => timezone));
  const rows = all.map((cells) => columns.map((column) => writeText(cells[column])));
  // The byte order mark tells Excel that the file is UTF-8.
  return `\ufeff${[columns, ...rows].map(writeRow).join('\r\n')}\r\n`;
}
