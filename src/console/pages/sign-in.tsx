import { type ReactNode, useEffect, useState } from "react";
import type { SessionView } from "../../server/console/protocol.ts";
import { call, signOut } from "../data/api.ts";
import { replaceLocation, useLocation } from "../data/location.ts";
import { rememberRequest, returnAddress } from "../data/return-to.ts";
import { sessionKey, storeKey } from "../data/session.ts";
import { useAction } from "../data/use-action.ts";
import { useLoad } from "../data/use-load.ts";
import { Brand } from "../parts/brand.tsx";
import { Failure } from "../parts/callout.tsx";
import { Loaded, Loading } from "../parts/loaded.tsx";

/** The layout of every page that is shown before a session is open. */
export function SignInLayout({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <main className="sign-in">
      <Brand />
      <div className="panel">
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}

export function SignedOut({ error }: { error?: Error }): ReactNode {
  const { page, id } = useLocation();
  const requestId = page === "history" ? id : undefined;
  useEffect(() => {
    if (requestId) rememberRequest(requestId);
  }, [requestId]);
  return (
    <SignInLayout title="Sign in with a link">
      <Failure error={error} />
      <p>Run this where the server runs, and open the link that it prints.</p>
      <pre>countersign console</pre>
      {requestId && <p>It will bring you back to this request.</p>}
      <p className="muted">A link works once, within ten minutes. It gives this browser the rights of your token.</p>
    </SignInLayout>
  );
}

/** The session may be someone else's, so the person must choose before they can answer under its name. */
function StillSignedIn({ error }: { error: Error }): ReactNode {
  const load = useLoad<SessionView>("console/session");
  const signingOut = useAction();
  return (
    <SignInLayout title="This link did not sign you in">
      <Failure error={error} />
      <Loaded load={load}>
        {({ name, person }) => (
          <>
            <p>
              This browser is still signed in as <strong>{person ?? name}</strong>
              {person && ` (the token ${name})`}. Any answer given here is recorded under that name.
            </p>
            <Failure error={signingOut.error} />
            <div className="buttons">
              <button type="button" onClick={() => replaceLocation("#/")}>
                Continue as {person ?? name}
              </button>
              <button type="button" onClick={() => signingOut.run(signOut)}>
                Sign out
              </button>
            </div>
          </>
        )}
      </Loaded>
      <p className="muted">
        To sign in as yourself, check that you copied the whole link, or get a new one with{" "}
        <code>countersign console</code>.
      </p>
    </SignInLayout>
  );
}

async function signIn(link: string): Promise<void> {
  // Read first, because signing in ends the earlier session, and its tabs then remember the requests that they show.
  const address = returnAddress();
  storeKey((await call<{ key: string }>("POST", "console/session", { link })).key);
  replaceLocation(address);
}

export function SigningIn({ link }: { link: string }): ReactNode {
  const [error, setError] = useState<Error>();
  const key = sessionKey.use();
  useEffect(() => void signIn(link).catch(setError), [link]);
  if (error) return key ? <StillSignedIn key={key} error={error} /> : <SignedOut error={error} />;
  return (
    <SignInLayout title="Signing in">
      <Loading />
    </SignInLayout>
  );
}
