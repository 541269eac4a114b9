/** One ```ts block. */
export interface Block {
  readonly line: number;
  readonly code: string;
  /** The expected output: the ```text block that immediately follows. */
  readonly output: string | undefined;
}

/** A module: a block, with the `continued` blocks that follow it. */
export interface Snippet {
  readonly line: number;
  readonly blocks: Block[];
  /** The file name under which later snippets of the page import this one. */
  readonly title: string | undefined;
  readonly isRunnable: boolean;
}

const FENCE = /^( *)(`{3,})(.*)\n([\s\S]*?)^\1\2$/gm;

function parseFences(markdown: string) {
  return [...markdown.matchAll(FENCE)].map(({ 0: match, 1: indent, 3: info, 4: body, index }) => ({
    words: info.trim().split(/\s+/),
    body: body.replace(new RegExp(`^${indent}`, "gm"), ""),
    start: index,
    end: index + match.length,
  }));
}

/** Extracts the TypeScript snippets of a page. CONTRIBUTING.md describes the convention. */
export function parseSnippets(markdown: string): Snippet[] {
  const snippets: Snippet[] = [];
  const fences = parseFences(markdown);
  for (const [index, { words, body, start, end }] of fences.entries()) {
    if (words[0] !== "ts") continue;
    const line = markdown.slice(0, start).split("\n").length;
    const unknownOption = words.find((word) => !/^(ts|continued|no-run|title=".+")$/.test(word));
    if (unknownOption)
      throw new Error(`Line ${line}: "${unknownOption}" is not an option of a snippet.`);

    const nextFence = fences[index + 1];
    const hasOutput =
      nextFence?.words[0] === "text" && markdown.slice(end, nextFence.start).trim() === "";
    const block = { line, code: body, output: hasOutput ? nextFence.body : undefined };
    if (words.includes("continued")) {
      if (snippets.length === 0) throw new Error(`Line ${line}: there is no block to continue.`);
      snippets[snippets.length - 1].blocks.push(block);
    } else {
      const title = words.find((word) => word.startsWith("title="))?.slice(7, -1);
      snippets.push({ line, blocks: [block], title, isRunnable: !words.includes("no-run") });
    }
  }
  return snippets;
}

/** Joins the blocks, keeping each line's number on the page so that stack traces match it. */
export function toModuleSource({ blocks }: Snippet, afterBlock = ""): string {
  let source = "";
  for (const { line, code } of blocks) {
    source += "\n".repeat(line + 1 - source.split("\n").length) + code + afterBlock;
  }
  return source;
}
