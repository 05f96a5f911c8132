//! Small repositories and every edge that they give.

use std::fs;
use std::sync::Arc;

use super::edge::MAX_OUTGOING;
use super::*;
use crate::source::{ContentHash, FileKind, Language, SourceFile};

/// In a fixture, `=== path` opens a file.
fn build(fixture: &str) -> (Vec<Arc<SourceFile>>, Graph) {
    let root = tempfile::tempdir().unwrap();
    let mut texts: Vec<_> = fixture.split("=== ").filter_map(|it| it.split_once('\n')).collect();
    texts.retain(|(path, _)| !path.is_empty());
    texts.sort_unstable();
    let examine = |(path, text): (&str, &str)| {
        let location = root.path().join(path);
        fs::create_dir_all(location.parent().unwrap()).unwrap();
        fs::write(location, text).unwrap();
        let language = Language::of(path, text);
        let file = SourceFile {
            path: path.to_owned(),
            language,
            kind: FileKind::of(path, text, language),
            hash: ContentHash::of(text.as_bytes()),
            lines: 1,
            bytes: 1,
            signals: Default::default(),
            role: Default::default(),
        };
        (Arc::new(file), scan_file(path, language, text))
    };
    let (files, mentions): (Vec<_>, Vec<_>) = texts.into_iter().map(examine).unzip();
    let graph = Graph::build(root.path(), &files, mentions);
    (files, graph)
}

/// `expected` has a line for each file with edges. `~` marks a reference and `?` a test's subject.
#[track_caller]
fn check(fixture: &str, expected: &str) {
    let (files, graph) = build(fixture);
    let mut lines = Vec::new();
    for (file, id) in files.iter().zip(0..) {
        let mut line = format!("{}:", file.path);
        for edge in graph.outgoing(FileId(id)) {
            let back = Edge { other: FileId(id), kind: edge.kind };
            assert!(graph.incoming(edge.other).contains(&back));
            line += [" ", " ~", " ?"][edge.kind as usize];
            line += &files[edge.other.0 as usize].path;
        }
        lines.extend((!line.ends_with(':')).then_some(line));
    }
    assert_eq!(lines, expected.lines().map(str::trim).collect::<Vec<_>>());
}

#[test]
fn follows_rust_modules_re_exports_and_crates() {
    check(
        r##"=== app/src/main.rs
use my_core::{Thing, net::{self, tcp::*}};
=== core/Cargo.toml
package.name = "my-core"
=== core/src/lib.rs
pub mod net; mod r#type; #[path = "odd/place.rs"] mod moved; mod gone;
mod inline { mod deep; }
pub use r#type::Thing;
=== core/src/inline/deep.rs
fn f<'a>(c: &'a str) { let _ = ('"', r#"" use crate::moved; "#); super::super::net::open(); }
=== core/src/net.rs
pub mod tcp; /* /* */ use crate::moved; */
mod tests { use super::edge::MAX_OUTGOING;
use super::*; }
use crate::gone::Thing;
=== core/src/net/tcp.rs
use crate::Thing; use std::net; fn f() { net::connect() }
=== core/src/odd/place.rs
=== core/src/type.rs
"##,
        "app/src/main.rs: core/src/net.rs core/src/net/tcp.rs core/src/type.rs
         core/src/inline/deep.rs: ~core/src/net.rs
         core/src/lib.rs: core/src/inline/deep.rs core/src/net.rs core/src/odd/place.rs core/src/type.rs
         core/src/net.rs: core/src/net/tcp.rs
         core/src/net/tcp.rs: core/src/type.rs",
    );
}

#[test]
fn follows_python_imports() {
    check(
        r#"=== other/run.py
import os, shop.db.models as m
import helper
=== other/helper.py
=== one/src/shop/__init__.py
=== one/src/shop/cart.py
"""
import shop.json
"""
import json  # import shop.json
from .db import (
    models,  # why
    Base as B,
)
=== one/src/shop/db/__init__.py
from .models import *
=== one/src/shop/db/models.py
def f():
    from .. import cart
    from ....... import helper
=== one/src/shop/json.py
=== one/tests/test_cart.py
from shop import VERSION
"#,
        "one/src/shop/cart.py: one/src/shop/db/__init__.py one/src/shop/db/models.py
         one/src/shop/db/__init__.py: one/src/shop/db/models.py
         one/src/shop/db/models.py: one/src/shop/cart.py
         one/tests/test_cart.py: one/src/shop/__init__.py ?one/src/shop/cart.py
         other/run.py: one/src/shop/db/models.py other/helper.py",
    );
}

#[test]
fn follows_javascript_paths() {
    check(
        r#"=== a.ts
import { b } from "./b.js"; export * from './c'
// import './no'
const quote = /['`]/, text = `${f(`}`)} require('./no')`; require('./no' + x);
const d = await import(/* lazy */ './d.vue'); require("../no")
=== b.ts
import './c/'
=== c/index.js
require('../data.json')
=== d.vue
<p>it's from './no'</p><script lang="ts">import b from './b'</script>
=== data.json
=== no.js
"#,
        "a.ts: b.ts c/index.js d.vue
         b.ts: c/index.js
         c/index.js: data.json
         d.vue: b.ts",
    );
}

#[test]
fn follows_tsconfig_and_workspaces() {
    check(
        r##"=== base.json
{ // shared
  "extends": "./web/tsconfig.json",
  "compilerOptions": { "baseUrl": ".", "paths": { "@app/*": ["gone/*", "web/src/*"], } } }
=== ui/package.json
{ "name": "@x/ui", "imports": { "#own": "./src/forms/a.ts" },
  "exports": { ".": { "import": "./dist/esm/main.js" }, "./f/*": "./dist/forms/*.js" } }
=== ui/src/forms/a.ts
=== ui/src/main.ts
import '#own'
=== test/fake/package.json
{ "name": "react" }
=== test/fake/index.js
=== web/tsconfig.json
{ "extends": "../base" }
=== web/src/a.tsx
import '@app/b'; import 'web/src/c'; import '@x/ui'; import '@x/ui/f/a'; import 'react'
=== web/src/b.ts
=== web/src/c.ts
"##,
        "ui/src/main.ts: ui/src/forms/a.ts
         web/src/a.tsx: ui/src/forms/a.ts ui/src/main.ts web/src/b.ts web/src/c.ts",
    );
}

#[test]
fn links_go_files_by_the_names_they_use() {
    check(
        r#"=== go.mod
module example.com/m // ours
=== main.go
package main
import (
    "example.com/m/go-db"
    _ "example.com/m/plug"
)
func main() { db.Open(db.Fast); _ = `db.Unused` }
=== go-db/modes.go
package db
const (
    Slow = iota
    Fast
)
=== go-db/open.go
package db
func Open(limit int) { size, ok := 1, T{Unused: Slow}; helper(size, limit, x.Unused) }
=== go-db/open_test.go
package db
func helper() {}
=== go-db/unused.go
package db
var size, limit int
func Unused() {}
=== plug/a.go
package plug
=== plug/plug.go
package plug
"#,
        "go-db/open.go: ~go-db/modes.go
         go-db/open_test.go: ?go-db/open.go
         main.go: go-db/modes.go go-db/open.go plug/plug.go",
    );
}

#[test]
fn links_java_and_kotlin_types() {
    check(
        r#"=== a/App.java
package org.a;
import static org.b.Util.Inner.run;
import org.c.*;
import java.util.List;
class App { Peer p; List<Wild> l; org.b.Far f; String s = "Idle"; /* Idle */ }
=== a/Idle.java
package org.a; enum Idle {}
=== a/List.java
package org.a; class List { class Peer {} Peer p; }
=== a/Peer.java
package org.a; public record Peer() {}
=== b/Far.java
package org.b; interface Far {}
=== b/Util.java
package org.b; class Util {}
=== c/Unused.kt
package org.c
fun <T> List<T>.second() = make()
=== c/all.kt
package org.c
data class Wild(val second: Int)
fun make() = 1
=== d/use.kt
import org.c.second
"#,
        "a/App.java: ~a/Peer.java b/Far.java b/Util.java c/all.kt
         c/Unused.kt: ~c/all.kt
         d/use.kt: c/Unused.kt",
    );
}

#[test]
fn follows_includes() {
    check(
        r#"=== include/lib/api.h
=== src/api.c
#include <lib/api.h>
# include "../x/util.h"
#include <time.h>
/*
#include "time.h" */
=== src/both.cpp
#include "util.h"
=== src/time.h
=== x/deep/near.c
#include "ops.def"
#include "util.h"
=== x/util.h
=== y/ops.def
=== y/util.h
"#,
        "include/lib/api.h: ~src/api.c
         src/api.c: include/lib/api.h x/util.h
         x/deep/near.c: x/util.h y/ops.def",
    );
}

#[test]
fn links_csharp_types() {
    check(
        r#"=== App.cs
using Shop.Data;
namespace Shop.Web { class App : Base { Order o; Log l; int Idle { get; set; } string s = @"\"" Idle"; } }
=== App.More.cs
namespace Shop.Web; partial class App {}
=== Base.cs
namespace Shop { public class Base { enum Kind { Idle } } }
=== Global.cs
global using Tools;
=== Idle.cs
namespace Shop; class Idle {}
=== Log.cs
namespace Tools; struct Log {}
=== Order.cs
namespace Shop { namespace Data { record class Order {} } }
"#,
        "App.cs: ~App.More.cs ~Base.cs Log.cs Order.cs",
    );
}

#[test]
fn links_ruby_files_and_constants() {
    check(
        r#"=== app/controllers/admin/users_controller.rb
require "tool/run"
require_relative "../../../boot"
class Admin::UsersController
  def show = User.find(Role::ALL) # Idle
  TEXT = <<~SQL
    Idle isn't
  SQL
  HTTPClient.new
end
=== app/models/admin/role.rb
class Admin::Role; end
=== app/models/idle.rb
class Idle; end
=== app/models/user.rb
class User; end
=== boot.rb
=== lib/http_client.rb
class HTTPClient; end
=== lib/tool/run.rb
=== spec/models/user_spec.rb
"#,
        "app/controllers/admin/users_controller.rb: ~app/models/admin/role.rb ~app/models/user.rb boot.rb ~lib/http_client.rb lib/tool/run.rb
         spec/models/user_spec.rb: ?app/models/user.rb",
    );
}

#[test]
fn links_php_classes_and_includes() {
    check(
        r#"=== boot.php
=== src/A.php
It's Idle <?php
namespace App;
use App\Db\{Row as Idle};
require_once dirname(__DIR__) . '/boot.php';
class A extends Base { function f() { return new Idle(\App\Db\Far::class); } }
=== src/Base.php
<?php namespace App; abstract class Base { function f() { $this->Idle; } } ?> Idle
=== src/Far.php
<?php namespace App\Db; class Far {}
=== src/Idle.php
<?php namespace App; class Idle {}
=== src/Row.php
<?php namespace App\Db; class Row {}
"#,
        "src/A.php: boot.php ~src/Base.php ~src/Far.php src/Row.php",
    );
}

#[test]
fn bounds_the_edges_of_a_file() {
    let names = || (0..MAX_OUTGOING + 9).map(|number| format!("m{number}"));
    let imports: String = names().map(|name| format!("import {name}\n")).collect();
    let modules: String = names().map(|name| format!("=== {name}.py\n")).collect();
    assert_eq!(build(&format!("=== all.py\n{imports}{modules}")).1.edge_count(), MAX_OUTGOING);
}

#[test]
fn ends_on_cycles_and_deep_nesting() {
    check(
        "=== a.rs\nmod b; use b::X;\n=== b.rs\nmod a; use a::X; use crate::Y;",
        "a.rs: b.rs\nb.rs: a.rs",
    );
    let deep = |opening: &str| opening.repeat(50_000);
    let fixture = format!("=== a.rs\nuse {}\n=== a.js\n{} import './a'", deep("{"), deep("`${"));
    assert_eq!(build(&fixture).1.edge_count(), 0);
}

#[test]
fn passes_over_broken_manifests() {
    let deep = "[".repeat(100_000);
    let manifests = ["Cargo.toml", "go.mod", "package.json", "tsconfig.json"];
    let broken = manifests.map(|name| format!("=== {name}\n{deep}\n=== b/{name}\na = {deep}\n"));
    check(&format!("{}=== a.js\nimport './c'\n=== c.js\n", broken.concat()), "a.js: c.js");
}

#[test]
fn tells_standard_python_modules_from_their_namesakes() {
    check(
        "=== app/__init__.py\n=== app/loose/json.py\n=== app/loose/run.py\nimport json
=== test/__init__.py\n=== test/a/__init__.py\n=== test/a/b.py\nfrom test.a import c\n=== test/a/c.py\n",
        "test/a/b.py: test/a/c.py",
    );
}

#[test]
fn finds_a_crate_that_shares_its_name_with_an_item() {
    check(
        "=== a.rs\nuse log::log;\n=== log/Cargo.toml\nlib.name = 'log'\n=== log/src/lib.rs\n",
        "a.rs: log/src/lib.rs",
    );
}

#[test]
fn keeps_go_platforms_apart() {
    check(
        "=== a_linux_arm.go\npackage p\nvar a = f()\n=== f_linux.go\npackage p\nfunc f() {}
=== f_linux_386.go\npackage p\nfunc f() {}\n=== f_windows.go\npackage p\nfunc f() {}\n",
        "a_linux_arm.go: ~f_linux.go",
    );
}

#[test]
fn links_a_test_only_to_a_related_namesake() {
    check(
        "=== app/mail/queue.py\n=== app/web/error.py
=== tests/mail_tests/test_error.py\n=== tests/mail_tests/test_queue.py\n",
        "tests/mail_tests/test_queue.py: ?app/mail/queue.py",
    );
}

const PIECES: &str = "import|from|require|use|mod|class|fun|func|namespace|package|#include|<?php|?>| \
    |\n|a|B|é|r#|R|@|$|.|..|::|,|;|*|/|\\|'|\"|\"\"\"|`|${|{|}|(|)|<|>|<<<|<<~|%|=a|/*|*/|//|#";

#[test]
fn any_text_gives_the_same_graph_twice() {
    let pieces: Vec<_> = PIECES.split('|').collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let text: String = (0..60).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let pair = |extension| format!("=== a.{extension}\n{text}\n=== B.{extension}\n{text}");
        let fixture: String = "c cs go java js kt php py rb rs vue".split(' ').map(pair).collect();
        assert_eq!(build(&fixture).1, build(&fixture).1, "{text}");
    }
}
