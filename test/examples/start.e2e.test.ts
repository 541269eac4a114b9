import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { SqliteSaver } from "edgewise/sqlite";
import { expect, test } from "vitest";
import { createTempDirectory } from "../support/temp-directory.ts";

const EXPECTED_OUTPUT = `"How do I export my data?"
  classify → answer
  Sent the matching help page.

"The app crashes when I upload a photo."
  classify → fileBug
  Filed a bug for the engineers.

"I was charged $12 twice."
  classify → findCharge → refund
  Refunded $12.

"Please refund my $480 annual plan."
  classify → findCharge
  Paused at approve: Refund $480?
  Resuming with "yes".
  approve → refund
  Refunded $480.
`;

test("the demo routes, pauses and resumes its tickets, twice on one database", {
  timeout: 120_000,
}, async () => {
  const directory = createTempDirectory();
  const database = join(directory, "tickets.db");
  const args = ["examples/start.ts", database];

  for (const _run of [1, 2]) {
    const { stdout } = await promisify(execFile)(process.execPath, args);
    expect(stdout).toBe(`${EXPECTED_OUTPUT}\nEach ticket's thread is saved in ${database}.\n`);
  }

  const saver = SqliteSaver.fromConnString(database);
  const threads = await saver.listThreads().finally(() => saver.end());
  expect(threads.map(({ status }) => status)).toEqual(Array(8).fill("done"));
});
