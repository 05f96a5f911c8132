//! Import cycles, from one run to the next.

use crate::harness::{Sandbox, column};

const CLOSING: &str = "from a import A\nB = 1\n";

#[test]
fn a_cycle_keeps_its_id_and_is_resolved_by_an_edit_to_another_file() {
    for sandbox in [Sandbox::new(), Sandbox::with_packets(0)] {
        sandbox.write("a.py", "from b import B\nA = 1\n");
        sandbox.write("b.py", CLOSING);
        let audit = |flags: &[&str]| {
            sandbox.run(flags).exits(0);
            sandbox.findings()
        };
        let first = audit(&[]);
        assert_eq!(column(&first["findings"], "/reviewer"), ["builtin"]);
        assert_eq!(column(&first["findings"], "/affected_files/0/quote"), ["from b import B"]);
        let id = column(&first["findings"], "/id");

        let narrowed = audit(&["--lens", "security"]);
        assert!(column(&narrowed["findings"], "/id").is_empty());
        assert!(column(&narrowed["resolved"], "/id").is_empty());
        assert_eq!(column(&audit(&[])["findings"], "/change"), ["persisting"]);
        assert_eq!(column(&audit(&["--lens", "architecture"])["findings"], "/id"), id);

        sandbox.write("b.py", "B = 1\n");
        assert_eq!(column(&audit(&[])["resolved"], "/id"), id);
        sandbox.write("b.py", CLOSING);
        let again = audit(&[]);
        assert_eq!(column(&again["findings"], "/id"), id);
        assert_eq!(column(&again["findings"], "/change"), ["regressed"]);
        sandbox.run(&["dismiss", &id[0], "--reason", "Meant"]).exits(0);
        assert_eq!(column(&audit(&[])["findings"], "/dismissed"), ["Meant"]);
    }
}

#[test]
fn a_cycle_names_each_file_though_one_path_ends_with_another() {
    let sandbox = Sandbox::new();
    sandbox.write("app/index.js", "import { b } from '../index.js';\nexport const a = b;\n");
    sandbox.write("index.js", "\nimport { a } from './app/index.js';\nexport const b = a;\n");
    sandbox.run(&[]).exits(0);
    let places = &sandbox.findings()["findings"][0]["affected_files"];
    assert_eq!(column(places, "/path"), ["app/index.js", "index.js"]);
    assert_eq!(places[1]["line_start"], 2);
}
