import { describe } from "vitest";
import { startFakeSlack } from "../fakes/slack.ts";
import { testContract } from "./suite.ts";

describe.each(["socket", "http"])("in %s mode", (mode) => testContract(() => startFakeSlack({ mode })));
