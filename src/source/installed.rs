//! The settings files that `audit-code install` creates. JSON has no place for a generator's notice,
//! and one with anything of the user's in it must be audited, so they are known by their content.

use serde_json::Value;

const SETTINGS: [(&str, &str); 3] = [
    (".mcp.json", include_str!("../../config/hosts/claude-code/mcp.json")),
    (".vscode/mcp.json", include_str!("../../config/hosts/vscode/mcp.json")),
    ("opencode.json", include_str!("../../config/hosts/opencode/opencode.json")),
];

pub fn is_untouched(path: &str, text: &str) -> bool {
    // The JSON is printed again, since the order of OpenCode's rules matters and the layout does not.
    let plain = |text| serde_json::from_str::<Value>(text).ok().map(|json| json.to_string());
    SETTINGS.iter().any(|(name, ours)| path.ends_with(name) && plain(text) == plain(ours))
}
