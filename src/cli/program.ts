/** Declares every command with its options and help. An implementation loads only when it runs. */
import { pathToFileURL } from "node:url";
import { Command, Option } from "commander";
import { findProjectExecutable, version } from "./installation.ts";
import {
  addServerOptions,
  addWorkerOptions,
  createDatabaseOption,
  createFileArgument,
  createIntegerParser,
  parseAge,
} from "./options.ts";
import { EXIT_CODE, flushAndExit } from "./terminal/output.ts";
import { escapeMultiline } from "./terminal/text.ts";

/** Receives the positional arguments, then the options. It may resolve to an exit code. */
type Action = (...args: never[]) => Promise<unknown>;

const IDLE_STATUSES = ["done", "interrupted", "failed", "pending"];

export function createProgram(): Command {
  const program = new Command("edgewise")
    .description("Run, draw, check and serve state graphs.")
    .version(version)
    .addHelpText(
      "after",
      formatExamples(
        `run graph.ts --input '{"topic": "tides"}'`,
        "draw graph.ts --out graph.svg",
        "help run",
      ),
    )
    .configureOutput({ outputError: (text, write) => write(escapeMultiline(text)) })
    .exitOverride(({ exitCode }) => process.exit(exitCode && EXIT_CODE.usageError));
  addRunCommand(program);
  addDrawCommand(program);
  addCheckCommand(program);
  addThreadCommands(program);
  addImportCommand(program);
  addServerCommands(program);
  return program;
}

function addRunCommand(program: Command): void {
  program
    .command("run")
    .summary("run a graph, and print its progress and result")
    .description(
      "Run a graph, and print its progress and result. At an interrupt, prompt for a resume value " +
        "or, without a terminal, print the command that resumes the run and exit with code 3.",
    )
    .addArgument(createFileArgument())
    .option("-i, --input <json|@file|->", "the input; - reads standard input (default: {})")
    .option("-t, --thread <id>", "persist the state under this thread id")
    .addOption(
      new Option(
        "-r, --resume [value]",
        "resume the thread; the value for its interrupt is text, JSON, @file or -",
      ).conflicts("input"),
    )
    .addOption(createDatabaseOption())
    .option("--json", "print only the result, as JSON")
    .option("--context <json|@file>", "the run's context")
    .option("--configurable <json|@file>", "the run's configurable values")
    .option(
      "--recursion-limit <steps>",
      "the maximum number of steps (default: 25)",
      createIntegerParser(1),
    )
    .addHelpText(
      "after",
      formatExamples(
        `run graph.ts --input '{"topic": "tides"}'`,
        "run graph.ts:refunds --input @order.json --thread order-7",
        "run graph.ts:refunds --thread order-7 --resume true",
      ),
    )
    .action(createLazyAction(async () => (await import("./run/command.ts")).runGraph));
}

function addDrawCommand(program: Command): void {
  program
    .command("draw")
    .summary("draw a graph as SVG, PNG or Mermaid")
    .description("Draw a graph, offline. If it fails to compile, the diagram marks the errors.")
    .addArgument(createFileArgument())
    .option("-o, --out <path>", "a .svg, .png or .mmd file (default: Mermaid on standard output)")
    .option("--xray", "expand subgraphs")
    .addOption(
      new Option("--direction <direction>", "top to bottom, or left to right").choices([
        "TB",
        "LR",
      ]),
    )
    .addOption(new Option("--theme <name>", "the image's color theme").choices(["light", "dark"]))
    .addHelpText(
      "after",
      formatExamples("draw graph.ts --out graph.svg --xray", "draw graph.ts > graph.mmd"),
    )
    .action(createLazyAction(async () => (await import("./draw.ts")).drawGraph));
}

function addCheckCommand(program: Command): void {
  program
    .command("check")
    .summary("report a graph's compile errors and warnings")
    .description(
      "Report the compile errors and warnings of every graph in a file, with their source lines. " +
        "No node runs. The exit code is 1 if there is an error.",
    )
    .addArgument(createFileArgument())
    .addOption(createDatabaseOption("also list the threads in this database that cannot resume"))
    .option("--fail-on-warning", "exit with code 1 if there is a warning")
    .addHelpText(
      "after",
      formatExamples("check graph.ts", 'check langgraph.json --db "$DATABASE_URL"'),
    )
    .action(createLazyAction(async () => (await import("./check/command.ts")).checkGraphs));
}

function addThreadCommands(program: Command): void {
  const threads = program
    .command("threads")
    .description("list, inspect and delete saved threads")
    .addHelpText(
      "after",
      formatExamples(
        "threads list --status interrupted",
        "threads history order-7",
        "threads prune --older-than 30d --dry-run",
      ),
    );
  const addCommand = (usage: string, description: string): Command =>
    threads.command(usage).description(description).addOption(createDatabaseOption());
  const graphOption = ["--graph <file>", "load this file first, to register its classes"] as const;

  addCommand("list", "list threads, most recently updated first")
    .addOption(
      new Option("--status <status>", "filter by status").choices([...IDLE_STATUSES, "running"]),
    )
    .option("-n, --limit <count>", "the maximum number of threads", createIntegerParser(1), 50)
    .option("--json", "print JSON")
    .action(createLazyAction(async () => (await import("./threads/inspect.ts")).listThreads));

  addCommand("show <id>", "show a thread's state, next nodes and interrupts")
    .option(...graphOption)
    .option("--json", "print JSON")
    .action(createLazyAction(async () => (await import("./threads/inspect.ts")).showThread));

  addCommand("history <id>", "show each step's state changes and routes")
    .option("-n, --limit <count>", "the number of recent steps", createIntegerParser(1), 100)
    .option("--full", "do not truncate values")
    .option(...graphOption)
    .option("--json", "print JSON")
    .action(createLazyAction(async () => (await import("./threads/history.ts")).showHistory));

  addCommand("delete <ids...>", "delete threads and their history").action(
    createLazyAction(async () => (await import("./threads/delete.ts")).deleteThreads),
  );

  addCommand("prune [ids...]", "delete old threads, or truncate the history of threads")
    .addOption(
      new Option("--older-than <age>", "delete finished threads idle for this long, such as 30d")
        .argParser(parseAge)
        .conflicts("keepLast"),
    )
    .option("--keep-last <count>", "keep this many checkpoints per thread", createIntegerParser(1))
    .addOption(
      new Option("--status <status>", "prune the threads with this status instead").choices([
        ...IDLE_STATUSES,
        "any",
      ]),
    )
    .option("--dry-run", "list the matching threads without changing them")
    .option(...graphOption)
    .action(createLazyAction(async () => (await import("./threads/delete.ts")).pruneThreads));
}

function addImportCommand(program: Command): void {
  program
    .command("import")
    .description("copy threads from LangGraph's SQLite or Postgres tables")
    .argument("<source>", "LangGraph's SQLite file or postgres:// URL, which is not modified")
    .addOption(createDatabaseOption())
    .option("--schema <name>", "the Postgres schema of LangGraph's tables (default: public)")
    .option("--graph <file>", "the threads' graphs, for their reducers, routes and task names")
    .option("--thread <ids...>", "import only these threads")
    .option("--task <names...>", "the names of task() calls that --graph does not define")
    .option("--json", "print JSON")
    .addHelpText(
      "after",
      formatExamples(
        "import checkpoints.db --graph graph.ts",
        'import "$DATABASE_URL" --db "$DATABASE_URL"',
      ),
    )
    .action(createLazyAction(async () => (await import("./import.ts")).runImport));
}

function addServerCommands(program: Command): void {
  addServerOptions(program.command("serve").addArgument(createFileArgument()))
    .description("serve graphs over HTTP, for LangGraph's SDK and React hooks")
    .option("--inspector", "also serve the inspector at /, which exposes stack traces")
    .addHelpText(
      "after",
      formatExamples(
        "serve graph.ts",
        "serve langgraph.json --port 0 --db postgres://localhost/app",
      ),
    )
    .action(createLazyAction(async () => (await import("./serve/command.ts")).runServer));

  addWorkerOptions(program.command("worker").addArgument(createFileArgument()))
    .description("execute the runs that servers enqueue in a shared Postgres database")
    .addHelpText("after", formatExamples("worker graph.ts --db postgres://localhost/app"))
    .action(createLazyAction(async () => (await import("./serve/command.ts")).runWorker));

  addServerOptions(program.command("dev").addArgument(createFileArgument()))
    .description("serve graphs with the inspector, and reload them when their source changes")
    .option("--open", "open the inspector in a browser")
    .addHelpText("after", formatExamples("dev graph.ts", "dev langgraph.json --port 0"))
    .action(createLazyAction(async () => (await import("./serve/dev.ts")).runDevServer));
}

/**
 * Returns a handler that calls `importAction` and runs the result. If the project has its own copy
 * of Edgewise, that copy's executable runs instead, so that graphs and command share one engine.
 */
function createLazyAction(
  importAction: () => Promise<Action>,
): (this: Command, ...args: unknown[]) => Promise<void> {
  return async function (...args) {
    const hasFileArgument = this.registeredArguments[0]?.name() === "file";
    const executable = findProjectExecutable((hasFileArgument && this.args[0]) || ".");
    if (executable) return import(pathToFileURL(executable).href);
    const action = await importAction();
    const exitCode = await action(...(args as never[]));
    await flushAndExit(typeof exitCode === "number" ? exitCode : EXIT_CODE.success);
  };
}

function formatExamples(...commands: string[]): string {
  return `\nExamples:\n${commands.map((command) => `  edgewise ${command}`).join("\n")}`;
}
