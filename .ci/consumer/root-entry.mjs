import * as edgewise from "edgewise";
import runSmokeTest from "./smoke-test.cjs";

await runSmokeTest(edgewise, new edgewise.MemorySaver());
console.log("The root entry works.");
