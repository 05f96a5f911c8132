//! Prometheus's text format.

use crate::support::text;

const PREFIX: &str = "audit_code_";
/// How every such file begins.
pub const OPENING: &str = "# HELP audit_code_";

pub type Labels = Vec<(&'static str, String)>;

pub struct Exposition<'a> {
    /// A label of every series, so that the files of one collector do not clash.
    scope: &'a str,
    pub text: String,
}

impl<'a> Exposition<'a> {
    pub fn new(scope: &'a str) -> Self {
        Self { scope, text: String::new() }
    }

    /// A name that ends in `_total` is a counter's. A family with no samples is left out.
    pub fn family(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (Labels, f64)>,
    ) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        for (index, (labels, value)) in samples.into_iter().enumerate() {
            if index == 0 {
                self.text += &format!("{OPENING}{name} {help}\n# TYPE {PREFIX}{name} {kind}\n");
            }
            let labels = [("audit", self.scope.to_owned())].into_iter().chain(labels);
            let pairs = labels.map(|(label, value)| format!("{label}=\"{}\"", escape(&value)));
            self.text += &format!("{PREFIX}{name}{{{}}} {value}\n", text::join(pairs, ","));
        }
    }

    pub fn single(&mut self, name: &str, help: &str, value: Option<f64>) {
        self.family(name, help, value.map(|value| (Vec::new(), value)));
    }
}

fn escape(value: &str) -> String {
    text::printable(value).replace('\\', "\\\\").replace('"', "\\\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_cannot_leave_its_quotes() {
        let mut out = Exposition::new("a\"} 1\nb\\");
        out.single("runs_total", "Runs.", Some(2.0));
        out.single("unknown", "Left out.", None);
        let lines: Vec<_> = out.text.lines().skip(1).collect();
        let sample = r#"audit_code_runs_total{audit="a\"} 1\\nb\\"} 2"#;
        assert_eq!(lines, ["# TYPE audit_code_runs_total counter", sample]);
    }
}
