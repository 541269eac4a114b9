import { runNode } from "./lib/command.js";
import { installDependencies } from "./lib/install.js";

installDependencies();
runNode(["scripts/build.js", "code"]);
runNode(["examples/start.ts", ...process.argv.slice(2)]);
