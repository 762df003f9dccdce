import { z } from 'zod';

const TYPE_DESCRIPTIONS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
};

function limitMessage(word: 'least' | 'most', origin: string, limit: number | bigint): string {
  const amount = `at ${word} ${limit.toLocaleString('en')}`;
  const plural = limit === 1 ? '' : 's';
  if (origin === 'string') return `This must have ${amount} character${plural}.`;
  return origin === 'array' ? `This must have ${amount} item${plural}.` : `This must be ${amount}.`;
}

/** Returns the default message for a validation issue whose schema defines no message. */
function defaultIssueMessage(issue: z.core.$ZodRawIssue): string {
  switch (issue.code) {
    case 'invalid_type':
      if (issue.input === undefined) return 'This is required.';
      return `This must be ${TYPE_DESCRIPTIONS[issue.expected] ?? 'an object'}.`;
    case 'too_small':
      return issue.input === '' ? 'This is required.' : limitMessage('least', issue.origin, issue.minimum);
    case 'too_big':
      return limitMessage('most', issue.origin, issue.maximum);
    case 'invalid_value':
      return `This must be one of: ${issue.values.join(', ')}.`;
    case 'unrecognized_keys':
      return `Unknown field ${issue.keys.map((key) => `"${key}"`).join(' or ')}.`;
    case 'invalid_format':
      return 'This contains a character that is not allowed here.';
    default:
      return 'This value is not in a valid format.';
  }
}

z.config({ customError: defaultIssueMessage });
