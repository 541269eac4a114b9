/** The arguments, options and value parsers that several commands share. */
import { Argument, type Command, InvalidArgumentError, Option } from "commander";

const UNIT_MS: Readonly<Record<string, number>> = { s: 1e3, m: 6e4, h: 36e5, d: 864e5, w: 6048e5 };
const MAX_PORT = 65_535;

export function createFileArgument(): Argument {
  return new Argument(
    "[file]",
    "a .ts or .js file, file:export, or langgraph.json[:name] (default: ./langgraph.json)",
  );
}

export function createDatabaseOption(
  description = "a SQLite file or a postgres:// URL (default: $EDGEWISE_DB, or .edgewise/threads.db)",
): Option {
  return new Option("--db <path|url>", description);
}

/** Adds the options of `serve` and `dev`. */
export function addServerOptions(command: Command): Command {
  command
    .option("--port <number>", "the port to listen on; 0 selects a free port", parsePort, 8123)
    .option(
      "--host <address>",
      "the address to listen on; a non-loopback address requires $EDGEWISE_API_KEY or --auth",
      "127.0.0.1",
    )
    .option(
      "--auth <file:export>",
      "a function that maps a Request to a user, who can access only their own resources",
    )
    .option("--allow-origin <origin>", "allow requests from this origin (repeatable)", appendValue)
    .option(
      "--allow-host <name>",
      "accept this Host header without auth (repeatable)",
      appendValue,
    );
  return addWorkerOptions(command);
}

/** Adds the options of every command that executes queued runs. */
export function addWorkerOptions(command: Command): Command {
  return command
    .addOption(createDatabaseOption())
    .option(
      "--concurrency <runs>",
      "the maximum number of concurrent runs (default: 1000)",
      createIntegerParser(0),
    )
    .option(
      "--limit <name=number>",
      "override a limit, such as maxBodyBytes=1000000 (repeatable)",
      parseLimit,
    )
    .option(
      "--shutdown-timeout <seconds>",
      "how long to wait for running steps after SIGTERM (default: 25)",
      createIntegerParser(0),
    )
    .addOption(
      new Option(
        "--log <level>",
        "the minimum level to log, as JSON on standard error (default: info)",
      ).choices(["info", "warn", "error"]),
    );
}

export function createIntegerParser(minimum: number): (text: string) => number {
  return (text) => {
    const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
    if (Number.isSafeInteger(value) && value >= minimum) return value;
    throw new InvalidArgumentError(`Expected an integer of at least ${minimum}.`);
  };
}

/** Converts an age such as `30d` to the time that long ago. */
export function parseAge(text: string): Date {
  const [, amount, unit = ""] = /^(\d{1,5})([smhdw])$/.exec(text) ?? [];
  if (UNIT_MS[unit]) return new Date(Date.now() - Number(amount) * UNIT_MS[unit]);
  throw new InvalidArgumentError("Expected an integer and a unit (s, m, h, d or w), such as 30d.");
}

function parsePort(text: string): number {
  const port = createIntegerParser(0)(text);
  if (port > MAX_PORT) throw new InvalidArgumentError(`Expected a port of at most ${MAX_PORT}.`);
  return port;
}

function parseLimit(text: string, limits: Record<string, number> = {}): Record<string, number> {
  const [, name, value = ""] = /^(\w+)=(.*)$/.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("Expected name=number, such as maxSteps=500.");
  return { ...limits, [name]: createIntegerParser(1)(value) };
}

function appendValue(value: string, values: string[] = []): string[] {
  return [...values, value];
}
