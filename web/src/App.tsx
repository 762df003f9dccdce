import type { Session } from '@towline/shared';
import { type ReactNode, useEffect, useState } from 'react';
import { useApiQuery } from './api/hooks.ts';
import { SignIn, useSignInToken } from './features/signin/SignIn.tsx';
import { consumeSsoOutcome } from './features/signin/sso-outcome.ts';
import { Shell } from './Shell.tsx';
import { ErrorNotice, Notice } from './ui/Notice.tsx';
import { onNavigation } from './ui/route.ts';

const SSO_OUTCOME = consumeSsoOutcome();

/**
 * An admin who is demoted loses a server folder as their default location. An open page must notice this and stop
 * sending links there, so the session is polled while this returns true.
 */
function mayLoseDefaultLocation(session: Session | undefined): boolean {
  return Boolean(session?.user?.admin && session.defaultLocation?.destination);
}

export function App(): ReactNode {
  const { data: session, error } = useApiQuery(
    'session',
    {},
    {
      networkMode: 'always',
      refetchInterval: ({ state }) => (state.error ? 2000 : mayLoseDefaultLocation(state.data) && 10_000),
    },
  );
  const [outcome, setOutcome] = useState(SSO_OUTCOME);
  const clearOutcome = (): void => setOutcome(null);
  useEffect(() => onNavigation(() => setOutcome(null)), []);
  const notice = outcome && <Notice tone={outcome.isSuccess ? 'good' : 'warn'}>{outcome.text}</Notice>;
  const token = useSignInToken();
  if (session?.user && !token) return <Shell user={session.user} notice={notice} />;
  if (session) return <SignIn session={session} notice={notice} onSignedIn={clearOutcome} />;
  return (
    <main className="page">
      <ErrorNotice error={error} />
    </main>
  );
}
