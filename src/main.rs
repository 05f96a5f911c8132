use std::process::ExitCode;

fn main() -> ExitCode {
    audit_code::main()
}
