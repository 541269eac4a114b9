import { runNode } from "./lib/command.js";
import { installDependencies } from "./lib/install.js";

installDependencies();
runNode(["scripts/build.js"]);
runNode(["node_modules/vitest/vitest.mjs", "run", ...process.argv.slice(2)]);
