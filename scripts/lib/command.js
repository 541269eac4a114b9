import { spawnSync } from "node:child_process";
import { join } from "node:path";

export const repositoryRoot = join(import.meta.dirname, "../..");

/** Runs `program` in the repository root. If it fails, this process exits with its status. */
function runProgram(program, args) {
  const { status, error } = spawnSync(program, args, { cwd: repositoryRoot, stdio: "inherit" });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

/** Runs the current Node executable. */
export function runNode(args) {
  runProgram(process.execPath, args);
}

export function runNpm(args) {
  // On Windows npm is a batch file, which only a shell can start.
  if (process.platform === "win32") runProgram("cmd.exe", ["/c", "npm", ...args]);
  else runProgram("npm", args);
}
