import { startFakeMatrix } from "../fakes/matrix.ts";
import { testContract } from "./suite.ts";

testContract(startFakeMatrix);
