import { ExternalLink } from 'lucide-react';
import type { ReactNode } from 'react';

export function NextcloudLink({ href, name }: { href: string; name: string }): ReactNode {
  return (
    <a className="button" href={href} target="_blank" rel="noreferrer" aria-label={`Open in Nextcloud: ${name}`}>
      <ExternalLink aria-hidden />
      <span className="wide-only">Open in Nextcloud</span>
      <span className="narrow-only">Open</span>
    </a>
  );
}
