import { startFakeTelegram } from "../fakes/telegram.ts";
import { testContract } from "./suite.ts";

testContract(startFakeTelegram);
