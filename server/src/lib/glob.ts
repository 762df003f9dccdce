// A regular expression would backtrack, which takes years on some patterns. This matcher tracks the set of positions in
// the name that the pattern can have reached. Its cost is at most the pattern's length times the name's length.
import picomatch from 'picomatch';

/**
 * Maps the positions reached before a part of the pattern to the positions after it. Both lists are in ascending order.
 */
type Part = (name: string, from: number[]) => number[];

const ATOM = /\\.|\[[!^]?\]?(?:\[:\w+:\]|(?!\[:\w+:\])[^\]])+\]|\{.\.\..\}|./gs;

function literal(characters: string): Part {
  return (name, from) => from.filter((at) => name.startsWith(characters, at)).map((at) => at + characters.length);
}

function oneCharacter(isAllowed: (character: string) => boolean): Part {
  return (name, from) => from.filter((at) => at < name.length && isAllowed(name.charAt(at))).map((at) => at + 1);
}

const anyText: Part = (name, [first]) => {
  const reached: number[] = [];
  for (let at = first ?? Number.POSITIVE_INFINITY; at <= name.length; at += 1) reached.push(at);
  return reached;
};

function sequence(parts: Part[]): Part {
  return (name, from) => parts.reduce((reached, part) => (reached.length > 0 ? part(name, reached) : reached), from);
}

function either(options: Part[]): Part {
  return (name, from) => {
    const reached = new Set<number>();
    for (const option of options) for (const at of option(name, from)) reached.add(at);
    return [...reached].sort((a, b) => a - b);
  };
}

/** A character class. `[1]` also matches itself literally, because browsers put that in file names. */
function characterClass(atom: string): Part {
  const allowed = picomatch.makeRe(atom.replace(/^\[!/, '[^'), { dot: true });
  return either([oneCharacter((character) => allowed.test(character)), literal(atom)]);
}

/**
 * Returns the alternatives in the braces that open at `start`, and the index of the closing brace. Null if the braces
 * hold no alternatives.
 */
function optionsAt(atoms: string[], start: number): { options: string[][]; end: number } | null {
  const options: string[][] = [[]];
  let depth = 0;
  for (let index = start + 1; index < atoms.length; index += 1) {
    const atom = atoms[index] ?? '';
    if (atom === '}' && depth === 0) return options.length > 1 ? { options, end: index } : null;
    depth += Number(atom === '{') - Number(atom === '}');
    if (atom === ',' && depth === 0) options.push([]);
    else options.at(-1)?.push(atom);
  }
  return null;
}

function compile(atoms: string[]): Part {
  const parts: Part[] = [];
  let characters = '';
  const add = (part: Part): void => {
    parts.push(...(characters ? [literal(characters)] : []), part);
    characters = '';
  };
  for (let index = 0; index < atoms.length; index += 1) {
    const atom = atoms[index] ?? '';
    const choice = atom === '{' ? optionsAt(atoms, index) : null;
    if (choice) {
      add(either([...new Map(choice.options.map((option) => [option.join(''), option])).values()].map(compile)));
      index = choice.end;
    } else if (atom === '*') add(anyText);
    else if (atom === '?') add(oneCharacter(() => true));
    else if (atom.length > 2) add(characterClass(atom));
    else characters += atom.slice(-1);
  }
  return sequence([...parts, literal(characters)]);
}

/** Supports `*`, `?`, `[0-9]` and `{a,b}`. Any other character matches itself. */
export function matcherOf(glob: string): (name: string) => boolean {
  const whole = compile(glob.match(ATOM) ?? []);
  return (name) => whole(name, [0]).at(-1) === name.length;
}

/**
 * A glob without a slash matches the last segment of a path. In other globs, `**` matches any number of folders, and a
 * trailing slash matches everything below the folder.
 */
export function pathMatcherOf(glob: string): (path: string) => boolean {
  const rooted = glob.includes('/') ? glob.replace(/^\.?\//, '').replace(/\/$/, '/**') : `**/${glob}`;
  const parts = rooted.split('/').map((part) => (part === '**' ? null : matcherOf(part)));
  return (path) => {
    const segments = path.split('/');
    let reached = [0];
    for (const [index, matches] of parts.entries()) {
      const [first] = reached;
      if (first === undefined) return false;
      const isLast = index === parts.length - 1;
      reached = matches
        ? reached
            .filter((at) => (isLast ? at === segments.length - 1 : at < segments.length) && matches(segments[at] ?? ''))
            .map((at) => at + 1)
        : Array.from({ length: segments.length + 1 - first }, (_, n) => first + n);
    }
    return reached.at(-1) === segments.length;
  };
}
