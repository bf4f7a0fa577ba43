import { type ReactNode, useEffect, useState } from "react";
import { ApiError } from "../../client/errors.ts";
import { call } from "../data/api.ts";
import { replaceLocation } from "../data/location.ts";
import { keepKey, sessionKey } from "../data/session.ts";
import { Brand } from "../parts/brand.tsx";
import { Failure } from "../parts/callout.tsx";
import { Loading } from "../parts/loaded.tsx";

/** The frame of what is shown without a session. */
export function Doorstep({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <main className="doorstep">
      <Brand />
      <div className="panel">
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}

export function SignedOut({ error }: { error?: Error }): ReactNode {
  return (
    <Doorstep title="Sign in with a link">
      <Failure error={error} />
      <p>Run this where the server runs, and open the link that it prints.</p>
      <pre>countersign console</pre>
      <p className="muted">A link works once, within ten minutes. It gives this browser the rights of your token.</p>
    </Doorstep>
  );
}

async function signIn(link: string): Promise<void> {
  try {
    keepKey((await call<{ key: string }>("POST", "console/session", { link })).key);
  } catch (error) {
    // Someone who opens their link a second time is signed in already.
    if (!(error instanceof ApiError && error.problem.code === "link-spent" && sessionKey.get())) throw error;
  }
  replaceLocation("#/");
}

export function SigningIn({ link }: { link: string }): ReactNode {
  const [error, setError] = useState<Error>();
  useEffect(() => void signIn(link).catch(setError), [link]);
  if (error) return <SignedOut error={error} />;
  return (
    <Doorstep title="Signing in">
      <Loading />
    </Doorstep>
  );
}
