import { startFakeDiscord } from "../fakes/discord.ts";
import { testContract } from "./suite.ts";

testContract(startFakeDiscord);
