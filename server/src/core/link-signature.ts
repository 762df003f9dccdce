interface SigningScheme {
  /** A link is signed in this way only if it has a parameter for each of these patterns. */
  requires: RegExp[];
  /** The further parameters that belong to the signature. */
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
  // Any other proof that expires.
  { requires: [/^(md5|\w*(sig|signature|token|hmac))$/, /^(exp|expires?)$/] },
];

/** These parameters track a reader or defeat a cache, and never select a file. */
const TRACKING = /^(utm_\w+|phpsessid|jsessionid|_)$/;

/** Without an expiry, only a value that is too long for a catalogue number shows that such a parameter is a signature. */
const LONG_PROOF = /^\w*(sig|signature|token|hmac|auth)_*=.{16}/i;

function nameOf(parameter: string): string {
  return parameter.replace(/=.*/s, '').toLowerCase();
}

/**
 * What stays of a link that is signed anew on each visit. Any parameter that may select the file stays, because two
 * files must never get the same key. A signature that is not recognised only costs a comparison.
 */
export function withoutSignature({ origin, pathname, search }: URL): string {
  const parameters = search.slice(1).split('&');
  const names = parameters.map(nameOf);
  const schemes = SCHEMES.filter(({ requires }) => requires.every((part) => names.some((name) => part.test(name))));
  const removed = [TRACKING, ...schemes.flatMap(({ requires, optional }) => requires.concat(optional ?? []))];
  const query = parameters
    .filter((parameter) => !LONG_PROOF.test(parameter) && !removed.some((part) => part.test(nameOf(parameter))))
    .join('&');
  return origin + pathname + (query && `?${query}`);
}
