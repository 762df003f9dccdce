import { InputError, invalidField, readLink } from '@towline/shared';
import { percentDecoded } from '../core/file-name.ts';
import { splitLink } from '../core/link-login.ts';

/** So much of a link is searched. */
export const MAX_LINK_PART = 300;
const END_RUNS = 8;
/** SQLite refuses a longer pattern than 50,000 bytes. */
const MAX_WORD_LENGTH = 8000;
const MAX_WORDS = 100;
const SCHEME = /^\w+:\/\//;

/** One way to read a word of a search. A row whose link was cut short may hold only its `start`. */
export interface Spelling {
  text: string;
  start: string;
  /** The last runs of ASCII letters and digits, which are the same in the link however it was encoded. */
  end: string[];
}

/** Without case and accents, which SQLite cannot ignore by itself outside ASCII. */
export function folded(text: string): string {
  return text
    .normalize('NFKD')
    .replace(/\p{M}|\0/gu, '')
    .toLowerCase();
}

/** What a search of the history looks in. */
export function searchTextOf({ name, folder, url }: { name: string; folder: string; url: string }): string {
  return folded(`${folder}/${name}\n${percentDecoded(url.slice(0, MAX_LINK_PART))}`);
}

/** The link as a transfer stores it: without its login and fragment, and with its host in Punycode. */
function asStoredLink(word: string): string[] {
  try {
    const { href } = splitLink(readLink(word)).url;
    return [word.includes('://') ? href : href.replace(SCHEME, '')];
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}

/** The start of a decoded link that is in its search text however the link was encoded. */
function searchedStartOf(link: string): string {
  let [start, room] = ['', MAX_LINK_PART - 'https://'.length];
  for (const letter of link) {
    room -= /[a-z\d]/i.test(letter) ? 1 : '%00'.length * Buffer.byteLength(letter);
    if (room < 0) break;
    start += letter;
  }
  return start;
}

function spellingsOf(word: string, followsLink: boolean): Spelling[] {
  // The spaces in a decoded link split it into words, and its fragment is then in a later word.
  const parts = [word, ...(followsLink ? [word.replace(/(?<=.)#.*/, '')] : [])];
  const links = asStoredLink(word).flatMap((link) => [
    link,
    link.replace(/\?.*/, (query) => query.replaceAll('+', ' ')),
    link.replace(/\?.*/, (query) => query.replaceAll('%20', '+')),
  ]);
  const spellings = [
    ...[word, ...parts.map(percentDecoded)].map((text) => ({ text, start: text })),
    ...links.map(percentDecoded).map((text) => ({ text, start: searchedStartOf(text) })),
  ].map(({ text, start }) => ({
    text: folded(text).slice(0, MAX_WORD_LENGTH),
    start: folded(start).slice(0, MAX_WORD_LENGTH),
    end: (text.slice(start.length).match(/[a-z\d]+/gi) ?? []).slice(-END_RUNS).map(folded),
  }));
  return [...new Map(spellings.map((spelling) => [spelling.text, spelling])).values()];
}

/** For each word of a search, the spellings of which a search text must hold one. */
export function searchedWords(search: string): Spelling[][] {
  const words = [...new Set(search.match(/\S+/g))];
  if (words.length > MAX_WORDS) throw invalidField('search', `A search can have at most ${MAX_WORDS} words.`);
  const firstLink = words.findIndex((word) => word.includes('://'));
  return words.map((word, index) => spellingsOf(word, firstLink >= 0 && index > firstLink));
}
