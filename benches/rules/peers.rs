//! bandit and semgrep, where the environment names them.

use std::fs;

use anyhow::Context;

use crate::common::sandbox::Sandbox;
use crate::{Row, median, output, path_in};

const BANDIT: &str = "AUDIT_CODE_BENCH_BANDIT";
const SEMGREP: &str = "AUDIT_CODE_BENCH_SEMGREP";
const SEMGREP_RULES: &str = "AUDIT_CODE_BENCH_SEMGREP_RULES";

pub fn bandit(sandbox: &Sandbox) -> anyhow::Result<Option<Row>> {
    let Some(program) = path_in(BANDIT)? else {
        println!("bandit is left out: set {BANDIT} to its path");
        return Ok(None);
    };
    let arguments = ["--recursive", ".", "--quiet", "--exit-zero", "--format", "json"];
    let time = median(|| sandbox.measure(sandbox.command(&program).args(arguments)))?;
    let report = output(sandbox)?;
    let metrics = report["metrics"].as_object().context("bandit reported no metrics")?;
    let files = metrics.keys().filter(|it| it.ends_with(".py")).count();

    // Its help ends with a line for each test, such as `B101 assert_used`.
    sandbox.measure(sandbox.command(&program).arg("--help"))?;
    let help = fs::read_to_string(sandbox.stdout())?;
    let is_test = |line: &&str| {
        let number = line.split_whitespace().next().and_then(|it| it.strip_prefix('B'));
        number.is_some_and(|it| it.parse::<u16>().is_ok())
    };
    Ok(Some(Row { name: "bandit", rules: help.lines().filter(is_test).count(), files, time }))
}

pub fn semgrep(sandbox: &Sandbox) -> anyhow::Result<Option<Row>> {
    let Some((program, rules)) = path_in(SEMGREP)?.zip(path_in(SEMGREP_RULES)?) else {
        println!("semgrep is left out: set {SEMGREP} to its path, and {SEMGREP_RULES} to rules");
        return Ok(None);
    };
    // It starts its other programs by name.
    let path = format!("{}:/usr/bin:/bin", program.with_file_name("").display());
    let time = median(|| {
        let mut command = sandbox.command(&program);
        command.args(["scan", "--metrics=off", "--disable-version-check", "--json", "--config"]);
        sandbox.measure(command.arg(&rules).arg(".").env("PATH", &path))
    })?;
    let files = output(sandbox)?["paths"]["scanned"].as_array().map_or(0, Vec::len);
    let log = fs::read_to_string(sandbox.path("stderr"))?;
    let count = log.split_once("Rules run: ").and_then(|it| it.1.split_whitespace().next());
    let rules = count.context("semgrep did not say how many rules it ran")?.parse()?;
    Ok(Some(Row { name: "semgrep", rules, files, time }))
}
