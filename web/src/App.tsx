import { type ReactNode, useEffect, useState } from 'react';
import { usePolledSession } from './api/session.ts';
import { SignIn, useSignInToken } from './features/signin/SignIn.tsx';
import { consumeSsoOutcome } from './features/signin/sso-outcome.ts';
import { Shell } from './Shell.tsx';
import { ErrorNotice, Notice } from './ui/Notice.tsx';
import { onNavigation } from './ui/route.ts';

const SSO_OUTCOME = consumeSsoOutcome();

export function App(): ReactNode {
  const { data: session, error } = usePolledSession();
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
