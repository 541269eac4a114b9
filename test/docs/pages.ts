import { readdirSync, readFileSync } from "node:fs";

/** Every Markdown page, with its path relative to the repository root. */
export const pages = [".", "docs"]
  .flatMap((directory) =>
    readdirSync(directory).map((name) => `${directory}/${name}`.replace("./", "")),
  )
  .filter((path) => path.endsWith(".md"))
  .map((path) => ({ path, markdown: readFileSync(path, "utf8") }));
