import type { Plan } from "../../core/plan/plan.ts";
import { withDatabase } from "../database.ts";
import { printDiagnostic, type SourceDiagnostic, toDiagnostics } from "../diagnostics.ts";
import { UsageError } from "../errors.ts";
import type { Graph, GraphsByName } from "../project/exported-graphs.ts";
import { Project } from "../project/project.ts";
import { findUserFrame, isDependencyCall } from "../source-location.ts";
import { EXIT_CODE, redirectUserOutput, stdout } from "../terminal/output.ts";
import { formatCount } from "../terminal/text.ts";
import { findExclusiveJoinSources, findRepeatedJoins } from "./join-rules.ts";
import {
  findEndsBesideEdges,
  findFixedCycles,
  findSloppyFiles,
  findUndeclaredTargets,
  type LintRule,
} from "./lint-rules.ts";
import { findUnresumableThreads } from "./unresumable-threads.ts";

interface CheckFlags {
  readonly db?: string;
  readonly failOnWarning?: boolean;
}

const LINT_RULES: readonly LintRule[] = [
  findUndeclaredTargets,
  findEndsBesideEdges,
  findExclusiveJoinSources,
  findRepeatedJoins,
  findFixedCycles,
];

/** `edgewise check`. */
export async function checkGraphs(file: string | undefined, flags: CheckFlags): Promise<number> {
  const project = new Project(file);
  redirectUserOutput();
  const { graphs, loadErrors } = await loadGraphsIndependently(project);
  const plans = collectPlans(Object.values(graphs));
  const diagnostics = [
    ...loadErrors,
    ...plans.flatMap(lintPlan),
    ...findSloppyFiles(project.files, plans),
  ];

  const nodeCount = plans.reduce((sum, { definition }) => sum + definition.nodes.size, 0);
  const totals = [formatCount(plans.length, "graph"), formatCount(nodeCount, "node")];
  // The threads of a graph that failed to load would all be reported as unresumable.
  if (flags.db !== undefined && loadErrors.length === 0) {
    const { errors, unfinishedCount } = await withDatabase(flags.db, { create: false }, (saver) =>
      findUnresumableThreads(saver, graphs),
    );
    diagnostics.push(...errors);
    totals.push(formatCount(unfinishedCount, "unfinished thread"));
  }

  const uniqueDiagnostics = [
    ...new Map(diagnostics.map((entry) => [JSON.stringify(entry), entry])).values(),
  ];
  for (const diagnostic of uniqueDiagnostics) {
    printDiagnostic(stdout, diagnostic);
    stdout.writeLine();
  }
  const errorCount = uniqueDiagnostics.filter(({ severity }) => severity === "error").length;
  const warningCount = uniqueDiagnostics.length - errorCount;
  const suffix = loadErrors.length > 0 ? "" : stdout.dim(` (${totals.join(", ")})`);
  stdout.writeLine(formatSummary(errorCount, warningCount) + suffix);
  const hasFailed = errorCount > 0 || (flags.failOnWarning && warningCount > 0);
  return hasFailed ? EXIT_CODE.failure : EXIT_CODE.success;
}

/** Collects load errors, so that one broken graph in langgraph.json does not hide the others'. */
async function loadGraphsIndependently(
  project: Project,
): Promise<{ graphs: GraphsByName; loadErrors: SourceDiagnostic[] }> {
  const graphs: GraphsByName = {};
  const loadErrors: SourceDiagnostic[] = [];
  for (const reference of project.config.graphs) {
    try {
      Object.assign(graphs, await project.loadReference(reference));
    } catch (error) {
      if (error instanceof UsageError) throw error;
      loadErrors.push(...toDiagnostics(error));
    }
  }
  return { graphs, loadErrors };
}

/** Returns the distinct plans of `graphs` and of their subgraphs at every depth. */
function collectPlans(graphs: readonly Graph[]): Plan[] {
  const subgraphs = graphs
    .flatMap((graph) => [...graph.getSubgraphs(undefined, true)])
    .map(([, subgraph]) => subgraph);
  return [...new Set([...graphs, ...subgraphs].map(({ plan }) => plan))];
}

/** Omits warnings about the nodes and edges that a dependency added, which the user cannot fix. */
function lintPlan(plan: Plan): SourceDiagnostic[] {
  return LINT_RULES.flatMap((rule) => [...rule(plan)])
    .filter(({ site }) => !isDependencyCall(site?.stack))
    .map(({ code, message, site }): SourceDiagnostic => {
      return { severity: "warning", code, message, location: findUserFrame(site?.stack) };
    })
    .sort((a, b) => (a.location?.line ?? 0) - (b.location?.line ?? 0));
}

function formatSummary(errorCount: number, warningCount: number): string {
  const warnings = formatCount(warningCount, "warning");
  if (errorCount > 0) return `${stdout.red("✗")} ${formatCount(errorCount, "error")}, ${warnings}`;
  return warningCount > 0
    ? `${stdout.yellow("!")} No errors, ${warnings}`
    : `${stdout.green("✓")} No errors or warnings`;
}
