import { startFakeTeams } from "../fakes/msteams.ts";
import { testContract } from "./suite.ts";

testContract(startFakeTeams);
