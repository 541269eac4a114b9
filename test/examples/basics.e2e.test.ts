import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { SqliteSaver } from "edgewise/sqlite";
import { expect, test } from "vitest";
import { createTempDirectory } from "../support/temp-directory.ts";

async function runScript(...args) {
  return (await promisify(execFile)(process.execPath, args)).stdout;
}

test.concurrent.each([
  ["text-pipeline", "6 words, 4 different"],
  ["language-routing", "¡Hola! ¿En qué podemos ayudarte?"],
  ["draft-loop", "A small change gives a big win today (2 attempts)"],
  ["order-flow", "An order of $12 is queued until 9:00"],
  ["command-triage", "paged the engineer on call (P1)"],
  ["uneven-searches", "Found a note on otters and the page at example.com/otters"],
  ["map-reduce", "3 + 1 + 2 = 6 words"],
  ["failure-in-state", "Sorry, that is not a link."],
])("%s runs as a script", async (name, expectedLine) => {
  expect(await runScript(`examples/basics/${name}.ts`)).toBe(`${expectedLine}\n`);
});

test("npm start prints each path, pauses and resumes, and does the same when run again", async () => {
  const directory = createTempDirectory();
  const databasePath = join(directory, "new", "tickets.db");

  const output = await runScript("examples/start.ts", databasePath);
  expect(output).toContain("classify → answer\n");
  expect(output).toContain("classify → fileBug\n");
  expect(output).toContain("classify → findCharge → refund\n  Refunded $12.");
  expect(output).toMatch(
    /Paused at approve: Refund \$480\?.*approve → refund\n {2}Refunded \$480/s,
  );
  expect(await runScript("examples/start.ts", databasePath)).toBe(output);

  await using saver = SqliteSaver.fromConnString(databasePath);
  expect(await saver.listThreads()).toHaveLength(8);
});
