// Stands in for a model: it knows nothing but the prompt that it is given.

import assert from "node:assert/strict";

/**
 * @typedef {object} Result
 * @property {string} task_id
 * @property {string} lens
 * @property {{path: string, total_lines: number}[]} file_coverage
 * @property {unknown} findings
 * @property {unknown} [verdicts]
 */

/**
 * Reports every call of `eval`. As a verifier, it refutes those whose argument is a literal.
 * @param {string} prompt
 * @returns {Result[]}
 */
export function answer(prompt) {
  const blank = [...prompt.matchAll(/^```json\n(\[.*?\])\n```$/gms)].at(-1);
  assert(blank, prompt);
  /** @type {Result[]} */
  const results = JSON.parse(blank[1]);
  const calls = [...prompt.matchAll(/^ *(\d+) ?\| ?(.*eval\(.*)$/gm)];
  return results.map((result) => {
    if (result.verdicts) {
      const claims = prompt.split("\n").filter((line) => line.startsWith('{"id":"C-'));
      const verdicts = claims.map((line) => {
        const { id, location } = JSON.parse(line);
        const verdict = location.quote.includes('eval("') ? "refuted" : "confirmed";
        return { id, verdict, reason: "See its argument." };
      });
      return { ...result, verdicts };
    }
    const { path } = result.file_coverage[0];
    const findings = calls.map(([, line, quote]) => ({
      id: line,
      title: "Input is run as code",
      category: "code-injection",
      severity: "high",
      confidence: "high",
      lens: result.lens,
      summary: "A caller can run any code.",
      affected_files: [{ path, line_start: Number(line), quote }],
      evidence: ["The argument goes to eval."],
    }));
    return { ...result, findings: result.lens === "correctness" ? findings : [] };
  });
}
