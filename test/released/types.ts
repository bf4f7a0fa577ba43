// Compiles only if a program can use today's types wherever it used those of 0.1.0.
import type * as Today from "countersign";
import type * as TodaysChannel from "countersign/channel";
import type * as Adapter from "./0.1.0/channel/adapter.ts";
import type * as Events from "./0.1.0/channel/events.ts";
import type * as Messages from "./0.1.0/channel/message.ts";
import type * as Api from "./0.1.0/client/api.ts";
import type { Client } from "./0.1.0/client/client.ts";

/** A program reads these, perhaps with a switch that must cover every case, and builds them for its tests. */
type Same<Old, New> = [Old] extends [New] ? ([New] extends [Old] ? true : "cannot be read") : "cannot be built";
type Holds<_ extends true> = never;

export type Checks = [
  Holds<Same<Api.ApprovalEvent, Today.ApprovalEvent>>,
  Holds<Same<Api.ApprovalPage, Today.ApprovalPage>>,
  Holds<Same<Api.ApprovalQuery, Today.ApprovalQuery>>,
  Holds<Same<Api.ApprovalRecord, Today.ApprovalRecord>>,
  Holds<Same<Api.ApprovalRequest, Today.ApprovalRequest>>,
  Holds<Same<Api.Decision, Today.Decision>>,
  Holds<Same<Api.Plan, Today.Plan>>,
  Holds<Same<Api.Problem, Today.Problem>>,
  Holds<Same<Api.Run, Today.Run>>,
  Holds<Same<Api.Status, Today.Status>>,
  Holds<Same<Client, Today.Client>>,
  Holds<ReturnType<typeof Today.createClient> extends Client ? true : false>,
  Holds<Same<Adapter.Connection, TodaysChannel.Connection>>,
  Holds<Same<Adapter.Pacing, TodaysChannel.Pacing>>,
  Holds<Same<Events.ChatEvent, TodaysChannel.ChatEvent>>,
  Holds<Same<Messages.Message, TodaysChannel.Message>>,
];
