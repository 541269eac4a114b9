// Summarizes Vitest's JSON report. A skipped test counts as failed: CI installs every prerequisite.
import { readFileSync } from "node:fs";

const files = JSON.parse(readFileSync(process.argv[2], "utf8")).testResults;
const tests = files.flatMap((file) => file.assertionResults);
const failures = [
  ...tests
    .filter(({ status }) => status !== "passed")
    .map((test) => `${test.status}: ${test.fullName}`),
  // A file that fails while loading, or in a hook, may report no failed test.
  ...files.filter(({ message }) => message).map((file) => `failed: ${file.name}`),
];

for (const failure of failures) console.log(failure);
const passedCount = tests.filter(({ status }) => status === "passed").length;
console.log(`${passedCount} passed, ${failures.length} failed`);
process.exitCode = failures.length > 0 ? 1 : 0;
