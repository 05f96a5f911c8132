//! The names by which hosts know this program.

/// Files that may be committed use this name, and never a path of one machine.
pub const PROGRAM: &str = "audit-code";
/// What hosts call the MCP server and the agent.
pub const SERVER: &str = "auditor";

pub fn path_warning() -> Option<String> {
    which::which(PROGRAM).is_err().then(|| {
        format!("{PROGRAM} is not on the PATH, where hosts look for it; add its folder to PATH")
    })
}

/// Whether a text speaks of this tool, or of the one that it replaces, and not just of audits.
pub fn mentions_this_tool(text: &str) -> bool {
    let signs = [
        "auditor-lambda",
        ".audit-code/install",
        "$audit-code",
        "audit-code next-step",
        "audit-code ensure",
        "audit-code prepare-dispatch",
    ];
    signs.iter().any(|sign| text.contains(sign))
}
