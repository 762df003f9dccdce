// Splits a command into words as bash or cmd would. The command is only parsed, never executed.
import { InputError } from './input-error.ts';
import { limits } from './limits.ts';

/**
 * Unlike in a shell, `&b=2` and `;jsessionid=4` stay in their word, because people often omit the quotes around links.
 */
const BASH_PART =
  /\$'((?:\\.|[^\\'])*)'|'([^']*)'|"((?:\\.|[^\\"])*)"|\\(.)|([^\s'"\\;|&$]+|\$|&(?=[\w%>])|;(?=[\w.-]{1,64}=))|(\s+)|([;|&])|(.)/gs;
/** Large enough for a link and headers of the maximum length, with every character escaped. */
const MAX_COMMAND_LENGTH = 8 * (limits.urlLength + limits.headersLength);
/** Matches a variable or a command substitution. */
const EXPANSION = /\$[\w{(]|`[^`]+`/;
/** Older browsers copy commands for cmd with plain double quotes, so there is no caret by which to recognize them. */
const COPIED_WITHOUT_CARETS = /^\S+ "http.* -H "User-Agent: Mozilla\//is;
/** Matches text after a semicolon that could be either another command or the rest of a link. */
const AMBIGUOUS_TAIL = /^;[^\s;]+\s+(?:-|$)/;
const C_ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t' };

/**
 * Patterns for the options of a program that take a value. In each pattern, the first group is the option, and the
 * second group is the value if it is in the same word.
 */
export interface OptionSyntax {
  short: RegExp;
  long: RegExp;
}

function fromCString(text: string): string {
  return text.replace(
    /\\(?:x([\da-f]{2})|u([\da-f]{4})|([0-7]{1,3})|(.))/gis,
    (_escape, byte?: string, unit?: string, octal?: string, letter = '') => {
      const hex = byte ?? unit;
      if (hex || octal) return String.fromCharCode(hex ? Number.parseInt(hex, 16) : Number.parseInt(octal ?? '', 8));
      return C_ESCAPES[letter] ?? letter;
    },
  );
}

/** Splits the first command into words. Throws if a later command contains a link, because that link would be lost. */
export function splitShellWords(command: string): string[] {
  if (command.length > MAX_COMMAND_LENGTH) throw new InputError('This command is too long to be a link with headers.');
  // cmd escapes with a caret. After the carets are removed, its double quotes can be parsed like those of bash.
  const isForCmd = /\^"|\^\r?\n/.test(command) && !/^\S+\s+\$?'/.test(command.trim());
  const text = isForCmd
    ? command.replace(/\^\r?\n/g, ' ').replace(/\^(.)/gs, '$1')
    : command.replace(/[\\`]\r?\n/g, ' ');
  const expands = !isForCmd && !COPIED_WITHOUT_CARETS.test(command);
  const words: string[] = [];
  let word: string | null = null;
  for (const part of `${text} `.matchAll(BASH_PART)) {
    const [, cString, single, double, escaped, bare, space, end, unmatchedQuote] = part;
    if (word === null && bare?.startsWith('#')) break;
    if (unmatchedQuote)
      throw new InputError(
        'This command has an opening quote without a closing quote. Check that you copied the complete command.',
      );
    if (end && /:\/\/|\b(curl|wget)\s/.test(text.slice(part.index).replace(/\s#.*/s, '')))
      throw new InputError('This line has more than one command. Put each command on its own line.');
    if (
      end &&
      word?.includes('://') &&
      !/['"]/.test(text.charAt(part.index - 1)) &&
      AMBIGUOUS_TAIL.test(`${text.slice(part.index)} `)
    )
      throw new InputError(
        'It is unclear whether the text after ";" is part of the link. Put the link in single quotes.',
      );
    const expandableText =
      bare === '$' ? text.slice(part.index, part.index + 2) : (bare ?? double?.replace(/\\./gs, ' '));
    if (expands && EXPANSION.test(expandableText ?? ''))
      throw new InputError(
        'This command contains a shell expression, such as $NAME. Replace it with its value, or put it in single quotes to use it literally.',
      );
    if (space || end) {
      if (word !== null) words.push(word);
      word = null;
      if (end) break;
    } else {
      word =
        (word ?? '') +
        (single ?? escaped ?? bare ?? double?.replace(/\\(["\\$`])/g, '$1') ?? fromCString(cString ?? ''));
    }
  }
  return words;
}

/**
 * Pairs each option with its value, and splits `-sL` into `-s` and `-L`. A word that is not an option is returned as
 * `--url`, and an output redirect as `>`.
 */
export function parseOptions(words: string[], { short, long }: OptionSyntax): [option: string, value: string][] {
  const options: [string, string][] = [];
  const rest = words.values();
  const next = (): string => rest.next().value ?? '';
  for (const word of rest) {
    const [, redirect, file] = /^([\d&]?>)>?(.*)$/s.exec(word) ?? [];
    const [, longOption, longValue] = long.exec(word) ?? [];
    if (redirect) options.push([redirect, file || next()]);
    else if (longOption) options.push([longOption, longValue ?? next()]);
    else if (word.startsWith('--')) options.push([word.replace(/=.*/s, ''), '']);
    else if (word.startsWith('-')) {
      const optionWithValue = short.exec(word);
      for (const flag of word.slice(1, optionWithValue?.index)) options.push([`-${flag}`, '']);
      if (optionWithValue) options.push([`-${optionWithValue[1]}`, optionWithValue[2] || next()]);
    } else options.push(['--url', word]);
  }
  return options;
}
