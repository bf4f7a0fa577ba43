import { startFakeNtfy } from "../fakes/ntfy.ts";
import { testContract } from "./suite.ts";

testContract(startFakeNtfy, { notifications: true });
