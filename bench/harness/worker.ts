// Measures one side of one row, and sends the measurement to the parent process.
import type { Side, Suite } from "./suite.ts";

export interface Job {
  readonly suiteUrl: string;
  readonly row: number;
  readonly side: "edgewise" | "other";
  readonly shared: unknown;
}

const job: Job = JSON.parse(process.argv[2] as string);
const suite: Suite<unknown> = (await import(job.suiteUrl)).default;
const row = suite.rows[job.row];
const side = job.side === "edgewise" ? row?.edgewise : (row?.peer ?? row?.baseline?.side);
const measurement = await (side as Side<unknown>)(job.shared);
process.send?.(measurement, () => process.exit());
