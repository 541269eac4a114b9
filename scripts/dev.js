// Opens the inspector on the support agent. Arguments go to `edgewise dev`: `npm run dev -- --port 0`.
import { runNode } from "./lib/command.js";
import { installDependencies } from "./lib/install.js";

installDependencies();
runNode(["scripts/build.js", "code", "inspector"]);
console.log("In the chat box, try: My order A-1001 arrived broken. I want a refund.");
const command = ["dev", "examples/agents/support-agent.ts", "--open", ...process.argv.slice(2)];
runNode(["dist/cli/main.js", ...command]);
