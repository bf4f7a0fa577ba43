import { recordingHost } from "../adapters/host.ts";

/** Stands in for the core, to test a source by itself. While `away` is set, its store rejects. */
export function sourceHost() {
  const { state, stored, log, logged } = recordingHost();
  const requests = new Map();
  const outcomes = new Map();
  const runs = new Map();
  const host = { state, stored, log, logged, requests, outcomes, runs, away: false };
  const reachStore = () => {
    if (host.away) throw new Error("the store is away");
  };
  return Object.assign(host, {
    async raised(request) {
      reachStore();
      if (!requests.has(request.id)) requests.set(request.id, request);
    },
    async ended({ id }, outcome) {
      reachStore();
      if (requests.has(id) && !outcomes.has(id)) outcomes.set(id, outcome);
    },
    async ran({ id }, run) {
      reachStore();
      if (outcomes.has(id) && !runs.has(id)) runs.set(id, run);
    },
    async running() {
      reachStore();
      return [...requests.values()].filter(
        ({ id, request }) => request.callKey && outcomes.get(id)?.status === "allowed" && !runs.has(id),
      );
    },
    async unconfirmed() {
      reachStore();
      return [...requests.values()]
        .filter(({ id }) => !outcomes.has(id))
        .map(({ id, request }) => ({ id, kind: request.kind }));
    },
  });
}
