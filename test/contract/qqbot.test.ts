import { startFakeQq } from "../fakes/qqbot.ts";
import { testContract } from "./suite.ts";

testContract(startFakeQq);
