import { PostgresSaver } from "edgewise/postgres";
import { describe, onTestFinished } from "vitest";
import { isPostgresMissing } from "../support/postgres.ts";
import { createPostgresDatabase } from "../support/test-database.ts";
import { testCodecRoundTrips } from "./codec-round-trip.ts";

describe.skipIf(isPostgresMissing)("PostgresSaver", () => {
  testCodecRoundTrips(async () => {
    const url = await createPostgresDatabase();
    const savers = [PostgresSaver.fromConnString(url), PostgresSaver.fromConnString(url)];
    for (const saver of savers) onTestFinished(() => saver.end());
    return savers;
  });
});
