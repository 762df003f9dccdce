// Sites that have several names. A login or a header that is given for an alias is meant for the site's main address.

export const HUB_ORIGIN = 'https://huggingface.co';
export const HUB_HOST = /^(www\.)?(huggingface|hf)\.co$/;

/** The origin that an alias redirects to. Any other origin is returned as it is. */
export function mainOriginOf(origin: string): string {
  return HUB_HOST.test(origin.replace(/^https?:\/\//, '')) ? HUB_ORIGIN : origin;
}
