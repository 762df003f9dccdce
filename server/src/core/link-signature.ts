/** Parameters that sign a link, limit its life, or track its reader. */
const SIGNING =
  /^[?&](x-amz-|x-goog-|utm_|(\w*(sig|signature|token|hmac|nonce|session|sessid|auth|accesskeyid|accessid)|exp|expires?|policy|key-pair-id|md5|s[eprtv]|sk\w+|sid|ts|timestamp|_)=)/i;

/** What stays of a link that is signed anew on each visit. A signature that is not known here only costs a comparison. */
export function withoutSignature({ origin, pathname, search }: URL): string {
  return (
    origin +
    pathname +
    search
      .split(/(?=&)/)
      .filter((part) => !SIGNING.test(part))
      .join('')
      .replace(/^&/, '?')
  );
}
