import { useEffect, useState } from "react";

export const NEW_FOR_MS = 500;

/** True just after a part appears. A press in that time was aimed at what was there before, such as a history row. */
export function useIsNew(): boolean {
  const [isNew, setNew] = useState(true);
  useEffect(() => {
    const timer = setTimeout(() => setNew(false), NEW_FOR_MS);
    return () => clearTimeout(timer);
  }, []);
  return isNew;
}
