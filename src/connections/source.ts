import { Bell } from "../base/timing.ts";
import type { Core } from "../core/approvals/core.ts";
import { sourceHost, submitAnswers } from "../core/approvals/sourced.ts";
import type { Source, SourceHost } from "../model/source.ts";
import type { RunningConnection } from "./account.ts";
import { Supervisor, type SupervisorContext } from "./supervisor.ts";

export interface SourcePlan {
  /** The name that approvals store, such as `main`. */
  name: string;
  /** The name in logs, metrics and the console, such as `openclaw/main`. */
  connectionName: string;
  open(host: SourceHost): Promise<Source>;
}

export const sourceScope = ({ name }: Pick<SourcePlan, "name">): string => `source ${name}`;

export async function startSource(
  core: Core,
  plan: SourcePlan,
  context: SupervisorContext,
): Promise<RunningConnection> {
  const supervisor = new Supervisor(plan.connectionName, "source", context);
  const source = await plan.open(
    sourceHost(core, plan.name, { log: context.log, state: supervisor.state(sourceScope(plan)) }),
  );
  const bell = new Bell();
  void supervisor.run({
    listen: (session) => source.listen(session),
    work: (signal) =>
      submitAnswers(
        core,
        { name: plan.name, source, bell, onFailure: (error) => supervisor.recordFailure(error) },
        signal,
      ),
    onReady: bell.ring,
  });
  return { supervisor, stop: () => supervisor.stop() };
}
