// Parses the dates of RSS and Atom entries. The result never depends on the server's time zone.

/** An ambiguous abbreviation has its RFC 822 meaning, or otherwise its most common meaning. */
const ZONES_BY_OFFSET = {
  '-1000': 'HST',
  '-0900': 'AKST',
  '-0800': 'PST AKDT',
  '-0700': 'MST PDT',
  '-0600': 'CST MDT',
  '-0500': 'EST CDT',
  '-0400': 'EDT AST',
  '-0330': 'NST',
  '-0300': 'ADT ART BRT',
  '-0230': 'NDT',
  '+0100': 'BST CET MEZ WAT WEST',
  '+0200': 'CAT CEST EET MESZ SAST',
  '+0300': 'EAT EEST MSK',
  '+0500': 'PKT',
  '+0530': 'IST',
  '+0700': 'ICT WIB',
  '+0800': 'AWST HKT PHT SGT',
  '+0900': 'JST KST',
  '+0930': 'ACST',
  '+1000': 'AEST',
  '+1030': 'ACDT',
  '+1100': 'AEDT',
  '+1200': 'NZST',
  '+1300': 'NZDT',
};
const OFFSETS = new Map(
  Object.entries(ZONES_BY_OFFSET).flatMap(([offset, names]) => names.split(' ').map((name) => [name, offset] as const)),
);

const MAX_LENGTH = 100;
const TIME = /\d:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m\b)?/i;
/** Matches a zone name, an offset, or both, as in `GMT+0100` and `+0100 CET`. */
const ZONE = /^\s*([a-z][a-z_/]*)?\s*(?:([+-])(\d\d?):?(\d\d)?\b(?:\s+[a-z]+$)?)?/i;

/** A date without a zone, or with an unknown zone, is read as UTC. Returns null if the text is not a date. */
export function parseRssDate(input: string): number | null {
  const text = input.slice(0, MAX_LENGTH).replace(/(?<=\d)T(?=\d)/i, ' ');
  const time = TIME.exec(text);
  if (!time) return Date.parse(`${text.replace(/(?:Z| [A-Z]{2,5}| [+-]\d{4})$/, '')} UTC`) || null;
  const end = time.index + time[0].length;
  const [zone = '', name = '', sign, hours = '', minutes = '00'] = ZONE.exec(text.slice(end)) ?? [];
  const offset = sign ? sign + hours.padStart(2, '0') + minutes : (OFFSETS.get(name.toUpperCase()) ?? '');
  return Date.parse(`${text.slice(0, end)} ${text.slice(end + zone.length)} GMT${offset}`) || null;
}
