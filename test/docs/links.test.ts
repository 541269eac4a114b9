import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { pages } from "./pages.ts";

const removeCodeBlocks = (markdown: string) => markdown.replace(/^ *(`{3,})[\s\S]*?^ *\1$/gm, "");

/** Returns the anchors that GitHub generates for a page's headings. */
function getAnchors(path: string): string[] {
  return [...removeCodeBlocks(readFileSync(path, "utf8")).matchAll(/^#+ (.*)$/gm)].map(
    ([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w\- ]/g, "")
        .replaceAll(" ", "-"),
  );
}

test.each(pages)("the links in $path resolve", ({ path, markdown }) => {
  const links = [...removeCodeBlocks(markdown).matchAll(/\]\((?![a-z]+:)([^)\s]+)\)/g)];
  const brokenLinks = links
    .map(([, link]) => link)
    .filter((link) => {
      const [file, anchor] = link.split("#");
      const target = file ? join(dirname(path), file) : path;
      return !existsSync(target) || (anchor && !getAnchors(target).includes(anchor));
    });
  expect(brokenLinks).toEqual([]);
});
