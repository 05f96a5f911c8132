//! Holds figures against their limits, and turns the verdict into an exit code.

use std::process::ExitCode;

pub struct Target {
    pub name: &'static str,
    pub figure: f64,
    pub limit: f64,
}

/// Runs a benchmark and prints its verdicts. Fails if it breaks or misses a target.
pub fn judge(benchmark: impl FnOnce() -> anyhow::Result<Vec<Target>>) -> anyhow::Result<ExitCode> {
    // `cargo test --all-targets` starts benchmarks too, but without this flag.
    if !std::env::args_os().any(|argument| argument == "--bench") {
        eprintln!("skipped: run it with `cargo bench`");
        return Ok(ExitCode::SUCCESS);
    }
    let mut code = ExitCode::SUCCESS;
    for Target { name, figure, limit } in benchmark()? {
        let is_met = figure <= limit;
        println!("{:<4} {name}: {figure:.2} (at most {limit})", if is_met { "ok" } else { "MISS" });
        if !is_met {
            code = ExitCode::FAILURE;
        }
    }
    Ok(code)
}
