import { describe, expect, test } from "vitest";
import { isBrowserMissing } from "../support/browser.ts";
import { isPostgresMissing } from "../support/postgres.ts";
import { createPostgresDatabase } from "../support/test-database.ts";
import { buildApprovalsGraph, buildDraftingGraph } from "./graphs.ts";
import { openInspector, openPage, pollText, pollTexts, startServer } from "./inspector-page.ts";

describe.skipIf(isBrowserMissing)("a deployed inspector", () => {
  test("shows each authenticated user only their own threads", async () => {
    const authenticate = ({ headers }) => /user=(\w+)/.exec(headers.get("cookie") ?? "")?.[1];
    const { url } = await startServer({ graph: buildDraftingGraph() }, { authenticate });
    expect((await fetch(`${url}/`)).status).toBe(401);
    const openAsUser = (value, pageUrl) =>
      openPage(pageUrl, { storageState: { cookies: [{ name: "user", value, url }] } });

    const ada = await openAsUser("ada", url);
    await ada.getField("topic").fill("tides");
    await ada.getButton("Run").last().click();
    await pollText(ada.threadStatus).toBe("Done");
    await pollText(ada.page.getByRole("link")).toContain("tides");

    const bob = await openAsUser("bob", ada.page.url());
    await pollText(bob.getRegion("Timeline")).toContain("Thread not found");
    await pollText(bob.page.getByRole("navigation")).toContain("No threads yet");
    await bob.getButton("Routes").click();
    await bob.page.getByText("No routes taken yet").waitFor();

    await ada.page.context().clearCookies();
    await pollText(ada.page.getByRole("alert")).toContain("credentials were not accepted");
  });

  test.skipIf(isPostgresMissing)(
    "runs, resumes, forks, searches and counts routes on Postgres",
    async () => {
      const database = await createPostgresDatabase();
      const inspector = await openInspector({ graph: buildApprovalsGraph() }, { database });
      const { page, getField, getButton, getRegion, threadStatus, steps, editState } = inspector;
      await getField("title").fill("New office");
      await getButton("Run").last().click();
      await getRegion("Interrupt in legal").getByRole("textbox").fill("Ada");
      await getRegion("Interrupt in legal").getByRole("button", { name: "Resume" }).click();
      await pollText(getRegion("State")).toContain('responses ["Ada"]');
      await getField("verdict").selectOption("approve");
      await getButton("Resume").click();
      await pollText(threadStatus).toBe("Done");

      await steps.first().click();
      await editState((state) => ({ ...state, title: "Old barn" }));
      await getButton("Fork").click();
      await pollText(getRegion("Timeline")).toContain("Branch 2 of 2");
      await pollText(threadStatus).toBe("Interrupted");
      await page.getByRole("searchbox").fill("castle");
      await pollTexts(page.getByRole("link")).toEqual([]);
      await page.getByRole("searchbox").fill("BARN");
      await pollText(page.getByRole("link")).toContain("Old barn");
      await getButton("Routes").click();
      await pollText(getRegion("From START")).toMatch(/budget \d/);
    },
  );
});
