// Sites that have several host names. A login or header supplied for an alias also applies to the site's main origin.

export const HUB_ORIGIN = 'https://huggingface.co';
export const HUB_HOST = /^(www\.)?(huggingface|hf)\.co$/;

/** Returns the origin that an alias redirects to. Any other origin is returned unchanged. */
export function mainOriginOf(origin: string): string {
  return HUB_HOST.test(origin.replace(/^https?:\/\//, '')) ? HUB_ORIGIN : origin;
}
