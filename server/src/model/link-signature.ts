interface SigningScheme {
  /** A link uses this scheme only if each of these patterns matches one of its parameters. */
  requires: RegExp[];
  /** Further parameters that belong to the signature. */
  optional?: RegExp;
}

const SCHEMES: SigningScheme[] = [
  // Amazon S3 and Google Cloud Storage.
  {
    requires: [/^x-(amz|goog)-signature$/],
    optional: /^x-(amz|goog)-(algorithm|credential|date|expires|signedheaders|security-token|content-sha256)$/,
  },
  // CloudFront, and the older signatures of object stores.
  {
    requires: [/^signature$/, /^(key-pair-id|\w*access(key)?id)$/],
    optional: /^(expires|policy|x-amz-security-token)$/,
  },
  // Azure Storage.
  { requires: [/^sig$/, /^sv$/], optional: /^(s[eiprst]|sip|spr|srt|sk[estv]|sk[ot]id)$/ },
  // Any other signature or token with an expiry.
  { requires: [/^(md5|\w*(sig|signature|token|hmac))$/, /^(exp|expires?)$/] },
];

/** These parameters track a visitor or bypass a cache. They never select a file. */
const TRACKING = /^(utm_\w+|phpsessid|jsessionid|_)$/;

/**
 * Without an expiry parameter, such a parameter counts as a signature only if its value is too long to be a catalogue
 * number.
 */
const LONG_SIGNATURE = /^\w*(sig|signature|token|hmac|auth)_*=.{16}/i;

function nameOf(parameter: string): string {
  return parameter.replace(/=.*/s, '').toLowerCase();
}

/**
 * Returns the stable part of a link that is signed again on each visit. Any parameter that may select the file is kept,
 * because two files must never get the same key. An unrecognised signature only costs an extra comparison.
 */
export function withoutSignature({ origin, pathname, search }: URL): string {
  const parameters = search.slice(1).split('&');
  const names = parameters.map(nameOf);
  const schemes = SCHEMES.filter(({ requires }) => requires.every((part) => names.some((name) => part.test(name))));
  const removed = [TRACKING, ...schemes.flatMap(({ requires, optional }) => requires.concat(optional ?? []))];
  const query = parameters
    .filter((parameter) => !LONG_SIGNATURE.test(parameter) && !removed.some((part) => part.test(nameOf(parameter))))
    .join('&');
  return origin + pathname + (query && `?${query}`);
}
