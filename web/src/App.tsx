import type { Session } from '@towline/shared';
import { type ReactNode, useEffect, useState } from 'react';
import { useReply } from './api/hooks.ts';
import { SignIn, useSignInToken } from './features/signin/SignIn.tsx';
import { takeSsoOutcome } from './features/signin/sso-outcome.ts';
import { Shell } from './Shell.tsx';
import { ErrorNotice, Notice } from './ui/Notice.tsx';
import { onNavigation } from './ui/route.ts';

const SSO_OUTCOME = takeSsoOutcome();

/** An admin's default server folder ends with a demotion, and an open page must then stop sending links there. */
function mayLoseDefaultLocation(session: Session | undefined): boolean {
  return Boolean(session?.user?.admin && session.defaultLocation?.destination);
}

export function App(): ReactNode {
  const { data: session, error } = useReply(
    'session',
    {},
    {
      networkMode: 'always',
      refetchInterval: ({ state }) => (state.error ? 2000 : mayLoseDefaultLocation(state.data) && 10_000),
    },
  );
  const [outcome, setOutcome] = useState(SSO_OUTCOME);
  const forget = (): void => setOutcome(null);
  useEffect(() => onNavigation(() => setOutcome(null)), []);
  const notice = outcome && <Notice tone={outcome.isGood ? 'good' : 'warn'}>{outcome.text}</Notice>;
  const token = useSignInToken();
  if (session?.user && !token) return <Shell user={session.user} notice={notice} />;
  if (session) return <SignIn session={session} notice={notice} onSignedIn={forget} />;
  return (
    <main className="page">
      <ErrorNotice error={error} />
    </main>
  );
}
