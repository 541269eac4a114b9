import { type Browser, chromium } from "playwright-core";
import { findProgram } from "./find-program.ts";

const EXECUTABLE_NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

const chromiumPath = findProgram("Chromium", "EDGEWISE_CHROMIUM", EXECUTABLE_NAMES);

/** For `describe.skipIf`. CI fails on any skipped test. */
export const isBrowserMissing = chromiumPath === undefined;

/** Launches headless Chromium with an empty profile and no background traffic. */
export function launchBrowser(): Promise<Browser> {
  return chromium.launch({
    executablePath: chromiumPath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
}
