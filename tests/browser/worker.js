// A template worker that reports each line marked `BUG(severity): title`.
// A file that holds THROTTLE is throttled once. As a verifier, it refutes what is "harmless".

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** @typedef {{task_id: string, unit_id: string, pass_id: string, lens: string, file_paths: string[], file_line_counts: Record<string, number>, claims?: {id: string}[]}} Task */

const [taskPath = "", scratch = ""] = process.argv.slice(2);
const read = (/** @type {string} */ path) => readFileSync(path, "utf8");
const launch = JSON.parse(read(taskPath));
/** @type {Task[]} */
const tasks = JSON.parse(read(launch.pending_audit_tasks_path));

// A test may give further fields for a finding, by its title.
const extrasPath = join(scratch, "extras.json");
const extras = existsSync(extrasPath) ? JSON.parse(read(extrasPath)) : {};

/** @type {(path: string, lens: string) => object[]} */
const marked = (path, lens) =>
  read(path)
    .split("\n")
    .flatMap((line, index) => {
      const [, severity, title] = line.match(/BUG\((\w+)\): (.*)/) ?? [];
      if (!title || lens !== "correctness") return [];
      const quote = title.includes("imagined") ? "nothing_like_this(at_all)" : line;
      const place = { path, line_start: index + 1, line_end: index + 1, quote };
      const texts = {
        title,
        category: title,
        summary: title,
        remediation: title,
        evidence: [title],
      };
      return {
        id: `${path}:${index}`,
        severity,
        confidence: "high",
        lens,
        affected_files: [place],
        ...texts,
        ...extras[title],
      };
    });

const source = tasks
  .flatMap((task) => task.file_paths)
  .map(read)
  .join("\n");
const throttled = join(scratch, "throttled");
if (source.includes("THROTTLE") && !existsSync(throttled)) {
  writeFileSync(throttled, "");
  console.error('{"status": 429, "retry_after": 0.2}');
  process.exit(1);
}

const results = tasks.map(
  ({ task_id, unit_id, pass_id, lens, file_paths, file_line_counts, claims }) => ({
    task_id,
    unit_id,
    pass_id,
    lens,
    file_coverage: file_paths.map((path) => ({ path, total_lines: file_line_counts[path] })),
    findings: claims ? [] : file_paths.flatMap((path) => marked(path, lens)),
    verdicts: claims?.map((claim) => ({
      id: claim.id,
      verdict: JSON.stringify(claim).includes("harmless") ? "refuted" : "confirmed",
      reason: "Traced it.",
    })),
  }),
);
writeFileSync(launch.audit_results_path, JSON.stringify(results));
