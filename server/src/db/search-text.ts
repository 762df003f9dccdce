import { InputError, invalidField, readLink } from '@towline/shared';
import { percentDecode } from '../model/file-name.ts';
import { splitLink } from '../model/link-login.ts';

/** Only this many characters of a link are included in the search text. */
export const MAX_SEARCHED_LINK_LENGTH = 300;
const END_RUNS = 8;
/** SQLite rejects patterns longer than 50,000 bytes. */
const MAX_WORD_LENGTH = 8000;
const MAX_WORDS = 100;
const SCHEME = /^\w+:\/\//;

/** One interpretation of a search word. A row whose link was truncated may contain only `start`. */
export interface Spelling {
  text: string;
  start: string;
  /** The last runs of ASCII letters and digits, which are the same in every encoding of the link. */
  end: string[];
}

/** Removes case and accents, which SQLite cannot ignore outside ASCII. */
export function foldForSearch(text: string): string {
  return text
    .normalize('NFKD')
    .replace(/\p{M}|\0/gu, '')
    .toLowerCase();
}

/** Returns the text that history searches match against. */
export function searchTextOf({ name, folder, url }: { name: string; folder: string; url: string }): string {
  return foldForSearch(`${folder}/${name}\n${percentDecode(url.slice(0, MAX_SEARCHED_LINK_LENGTH))}`);
}

/**
 * Returns the link as a transfer stores it: without its login and fragment, and with its host in Punycode. Empty if the
 * word is not a link.
 */
function asStoredLink(word: string): string[] {
  try {
    const { href } = splitLink(readLink(word)).url;
    return [word.includes('://') ? href : href.replace(SCHEME, '')];
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}

/** Returns the prefix of a decoded link that is in the search text, however the link was encoded. */
function searchedStartOf(link: string): string {
  let [start, remaining] = ['', MAX_SEARCHED_LINK_LENGTH - 'https://'.length];
  for (const character of link) {
    remaining -= /[a-z\d]/i.test(character) ? 1 : '%00'.length * Buffer.byteLength(character);
    if (remaining < 0) break;
    start += character;
  }
  return start;
}

function spellingsOf(word: string, followsLink: boolean): Spelling[] {
  // Spaces split a decoded link into several words, so its fragment may be in a later word.
  const parts = [word, ...(followsLink ? [word.replace(/(?<=.)#.*/, '')] : [])];
  const links = asStoredLink(word).flatMap((link) => [
    link,
    link.replace(/\?.*/, (query) => query.replaceAll('+', ' ')),
    link.replace(/\?.*/, (query) => query.replaceAll('%20', '+')),
  ]);
  const spellings = [
    ...[word, ...parts.map(percentDecode)].map((text) => ({ text, start: text })),
    ...links.map(percentDecode).map((text) => ({ text, start: searchedStartOf(text) })),
  ].map(({ text, start }) => ({
    text: foldForSearch(text).slice(0, MAX_WORD_LENGTH),
    start: foldForSearch(start).slice(0, MAX_WORD_LENGTH),
    end: (text.slice(start.length).match(/[a-z\d]+/gi) ?? []).slice(-END_RUNS).map(foldForSearch),
  }));
  return [...new Map(spellings.map((spelling) => [spelling.text, spelling])).values()];
}

/** Returns the spellings of each search word. A search text must contain one spelling of every word. */
export function searchedWords(search: string): Spelling[][] {
  const words = [...new Set(search.match(/\S+/g))];
  if (words.length > MAX_WORDS) throw invalidField('search', `A search can have at most ${MAX_WORDS} words.`);
  const firstLink = words.findIndex((word) => word.includes('://'));
  return words.map((word, index) => spellingsOf(word, firstLink >= 0 && index > firstLink));
}
