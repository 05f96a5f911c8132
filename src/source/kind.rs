//! The part that a file plays in its project.

use serde::{Deserialize, Serialize};

use super::path::{Parts, Words, words};
use super::{Language, Signal, Signals, names};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, strum::Display, strum::EnumString, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FileKind {
    Source,
    Test,
    Example,
    Script,
    /// Settings, manifests and structured data.
    Config,
    /// Containers, CI and infrastructure.
    Deployment,
    /// SQL, migrations and interface definitions.
    Schema,
}

const TEST_FOLDERS: Words = words!(
    "test tests __tests__ __mocks__ testdata testsuite e2e cypress benches androidtest __fixtures__
     integration-test integration-tests testfixtures itest",
);
const TEST_ENDINGS: Words = words!("_unittest .test .spec .cy");
/// Product code has these endings too, as in `ab_test.rb`.
const DOUBTFUL_ENDINGS: Words = words!("_test _tests -test");
/// Nearly every test has one of these words, in some letter case.
const CHECKING_WORDS: Words = words!("assert expect should must_ mock fixture");
/// What the code of a test holds, in the languages that name tests `UserTest`.
const TEST_MARKS: Words = words!(
    "@Test junit testng kotlin.test kotest scalatest munit spock Mockito Xunit NUnit UnitTesting
     [Test] [Test, [TestFixture [TestMethod [Fact [Theory TestCase PHPUnit XCTest #expect( gtest
     catch2 QTest TEST( TEST_F( Test.Hspec Test.Tasty describe( expect( unittest pytest
     assertEquals assertThat assertTrue assertSame",
);
/// How a line of a test begins. Within a line, product code has these too.
const TEST_LINES: [&str; 16] = [
    "test(",
    "test.",
    "test ",
    "it(",
    "it ",
    "describe",
    "RSpec.",
    "assert",
    "self.assert",
    "def test",
    "async def test",
    "#[test]",
    "#[tokio::test",
    "--TEST--",
    "cy.",
    "$this->assert",
];
const EXAMPLE_FOLDERS: Words =
    words!("example examples sample samples demo demos snippets doc docs documentation");
const CI_FOLDERS: Words = words!(".ci .circleci .buildkite .gitlab");
const DEPLOYMENT_FOLDERS: Words = words!(
    "ansible charts deploy deployment deployments helm infra k8s kubernetes playbooks terraform",
);
const DEPLOYMENT_NAMES: Words = words!(
    ".gitlab-ci.yml .travis.yml .drone.yml action.yml action.yaml appveyor.yml azure-pipelines.yml
     bitbucket-pipelines.yml cloudbuild.yaml serverless.yml fly.toml jenkinsfile procfile vagrantfile
     caddyfile nginx.conf .dockerignore",
);
const SCRIPT_NAMES: Words =
    words!("makefile gnumakefile justfile rakefile cmakelists.txt build.rs");
const CONFIG_EXTENSIONS: Words = words!(
    "ini cfg conf config env properties xml plist csproj fsproj vbproj vcxproj sln props targets
     gradle gemspec pem key",
);
const CONFIG_NAMES: Words =
    words!("go.mod go.work gemfile pipfile podfile codeowners manifest.in cargo.toml.orig");

impl FileKind {
    pub(super) fn of(path: &str, text: &str, language: Language) -> Self {
        let lower = path.to_ascii_lowercase();
        let file = Parts::of(&lower);
        let is_config = is_config(file, language);
        if is_deployment(file, text, language, is_config) {
            Self::Deployment
        } else if is_config && !is_schema(file, language) && !is_in_test_folder(file) {
            Self::Config
        } else if is_test(file, Parts::of(path).stem, text, language)
            && !is_served(file, text, language)
        {
            Self::Test
        } else if is_example(file) {
            Self::Example
        } else if is_schema(file, language) {
            Self::Schema
        } else if is_script(file, text, language) {
            Self::Script
        } else {
            Self::Source
        }
    }
}

fn is_config(file: Parts, language: Language) -> bool {
    matches!(language, Language::Json | Language::Toml | Language::Yaml)
        || CONFIG_EXTENSIONS.has(file.extension)
        || CONFIG_NAMES.has(file.name)
        || (names::is_build_text(file) && !SCRIPT_NAMES.has(file.name))
        || (file.name.starts_with('.') && language == Language::Other)
}

fn is_deployment(file: Parts, text: &str, language: Language, is_config: bool) -> bool {
    let has_key = |key: &str| text.lines().any(|line| line.starts_with(key));
    let describes_services = || {
        words!("compose docker-compose").has(file.name.split('.').next().unwrap_or_default())
            || (file.is_under(words!(".github .gitea .forgejo"))
                && file.is_under(words!("workflows")))
            || (has_key("apiVersion:") && has_key("kind:"))
            || has_key("AWSTemplateFormatVersion:")
    };
    language == Language::Dockerfile
        || DEPLOYMENT_NAMES.has(file.name)
        || words!("tf tfvars hcl bicep nomad service").has(file.extension)
        || file.is_under(CI_FOLDERS)
        || (is_config && file.is_under(DEPLOYMENT_FOLDERS))
        || (language == Language::Yaml && describes_services())
}

fn is_in_test_folder(file: Parts) -> bool {
    file.folders().any(is_test_folder)
}

pub fn is_test_path(path: &std::path::Path) -> bool {
    path.iter().any(|name| is_test_folder(&name.to_string_lossy().to_ascii_lowercase()))
}

fn is_test_folder(name: &str) -> bool {
    TEST_FOLDERS.has(name)
        || words!(".test .tests _test _tests unittests integrationtests").ends(name)
}

/// The folders above `main/java/` or its like, below which a JVM build keeps only the product.
fn above_main_sources<'a>(file: Parts<'a>) -> Option<impl Iterator<Item = &'a str>> {
    let mut folders = file.folders().peekable();
    while let Some(name) = folders.next() {
        if matches!(name, "java" | "kotlin" | "scala" | "groovy") && folders.peek() == Some(&"main")
        {
            return Some(folders);
        }
    }
    None
}

/// `cased_stem` tells `UserTest` from `Latest`, and only the text tells it from `SpeedTest`.
fn is_test(file: Parts, cased_stem: &str, text: &str, language: Language) -> bool {
    if let Some(mut above) = above_main_sources(file) {
        return above.any(is_test_folder);
    }
    let is_spec = file.stem.ends_with("_spec") || file.is_under(words!("spec"));
    is_in_test_folder(file)
        || words!("test tests conftest").has(file.stem)
        || file.name.ends_with("_test.go")
        || ((file.stem.starts_with("test_") || DOUBTFUL_ENDINGS.ends(file.stem)) && may_check(text))
        || TEST_ENDINGS.ends(file.stem)
        || (words!("Test Tests").ends(cased_stem) && TEST_MARKS.iter().any(|it| text.contains(it)))
        || (is_spec && language == Language::Ruby)
}

fn looks_like_test(text: &str) -> bool {
    let opens_test = |line: &str| TEST_LINES.iter().any(|it| line.trim_start().starts_with(it));
    TEST_MARKS.iter().any(|it| text.contains(it)) || text.lines().any(opens_test)
}

fn may_check(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    looks_like_test(text) || CHECKING_WORDS.iter().any(|word| lower.contains(word))
}

/// Whether a file with the path of a test handles requests and tests nothing, as `/api/test` does.
fn is_served(file: Parts, text: &str, language: Language) -> bool {
    let is_jvm = words!("java kt scala groovy").has(file.extension);
    let is_never_built = file.name.ends_with("_test.go") || (is_jvm && is_in_test_folder(file));
    if is_never_built || looks_like_test(text) {
        return false;
    }
    let signals = Signals::scan(language, text);
    signals.has(Signal::Route) || signals.has(Signal::RequestInput)
}

/// `com/example/` is a package name, as is everything below `main/java/`.
fn is_example(file: Parts) -> bool {
    if !file.is_under(EXAMPLE_FOLDERS) {
        return false;
    }
    let folders = || file.folders().zip(file.folders().skip(1).chain([""]));
    let source_root = folders().position(|it| matches!(it, ("java" | "kotlin" | "scala", "main")));
    let in_package = |parent: &str| words!("com org net io example").has(parent);
    let mut above = folders().skip(source_root.unwrap_or(0));
    above.any(|(name, parent)| EXAMPLE_FOLDERS.has(name) && !in_package(parent))
}

fn is_schema(file: Parts, language: Language) -> bool {
    let mut folders = file.folders();
    language == Language::Sql
        || words!("proto graphql gql prisma thrift avsc capnp fbs xsd").has(file.extension)
        || file.name.ends_with(".schema.json")
        || matches!(
            (folders.next(), folders.next()),
            (Some("migrations"), _)
                | (Some("migrate"), Some("db"))
                | (Some("versions"), Some("alembic"))
        )
}

fn is_script(file: Parts, text: &str, language: Language) -> bool {
    language == Language::Shell
        || SCRIPT_NAMES.has(file.name)
        || words!("ps1 bat cmd fish csh mk cmake rake").has(file.extension)
        || (file.extension.is_empty() && text.starts_with("#!"))
        // In a web application, `scripts/` further down is the product.
        || file.folders().last().is_some_and(|top| words!("script scripts").has(top))
}

#[cfg(test)]
mod tests {
    use super::FileKind::*;
    use super::*;

    #[test]
    fn tells_the_part_from_the_path() {
        let cases = [
            (Source, "src/Latest.java src/contest.py src/main/java/com/example/demo/App.java"),
            (Source, "src/deploy/run.go web/scripts/cart.js src/bin/tool.rs lib/spec/parse.js"),
            (Test, "tests/a.rs a_test.go a.spec.ts spec/a.rb App.Tests/A.cs"),
            (Test, "src/main/a.test.ts App.UnitTests/ATest.cs tests/app/src/main/java/A.java"),
            (Source, "src/main/java/x/Test.java src/main/kotlin/x/test/Runner.kt"),
            (Test, "tests/a.toml test/certs/server.pem"),
            (Source, "v/src/main/java/com/acme/demo/C.java"),
            (Example, "samples/web/src/main/java/com/acme/C.java examples/a.rs docs/samples/a.py"),
            (Script, "install.sh scripts/release.py Makefile CMakeLists.txt"),
            (Config, "package.json .env.example pom.xml requirements-dev.txt go.mod"),
            (
                Deployment,
                "Dockerfile.dev .github/workflows/test.yml main.tf k8s/a.yaml compose.yaml",
            ),
            (Schema, "a.sql api.proto shop/migrations/0001.py db/migrate/1.rb a.schema.json"),
        ];
        for (kind, paths) in cases {
            for path in paths.split_ascii_whitespace() {
                assert_eq!(FileKind::of(path, "", Language::of(path, "")), kind, "{path}");
            }
        }
    }

    #[test]
    fn a_name_that_ends_in_test_is_not_enough() {
        for (path, text, kind) in [
            ("UserTest.java", "@Test void saves() {}", Test),
            ("app/controllers/ab_test.rb", "class AbTest\n  def variant = 1\nend", Source),
            ("lib/test_drive.py", "def book(car): pass", Source),
            ("lib/test_drive.py", "def test_books(): pass", Test),
            ("cache_test.cc", "TEST_P(Cache, Holds) { EXPECT_EQ(1, 1); }", Test),
            ("Users/UserTests.cs", "[Fact] void Saves() {}", Test),
            ("Controllers/SpeedTest.cs", "[HttpGet] void Run() {}", Source),
            ("src/main/java/x/LabTest.java", "class LabTest { TestCase sample; }", Source),
        ] {
            assert_eq!(FileKind::of(path, text, Language::of(path, text)), kind, "{path}");
        }
    }

    #[test]
    fn what_handles_requests_and_tests_nothing_is_no_test() {
        for (path, text, kind) in [
            ("app/api/test/route.ts", "export async function GET(req) { return 1 }", Source),
            ("src/speed_test.php", "<?php system($_GET['h']);", Source),
            ("test_mail.py", "@app.route('/mail')\ndef send(): pass", Source),
            ("test_mail.py", "@app.route('/mail')\ndef send(): pass\ndef test_it(): pass", Test),
            ("test/a.js", "it('echoes', () => { use(req.body) })", Test),
            ("a_test.go", "func serve(r *http.Request) {}", Test),
            ("src/test/java/A.java", "void serve(HttpServletRequest request) {}", Test),
        ] {
            assert_eq!(FileKind::of(path, text, Language::of(path, text)), kind, "{path}");
        }
    }

    #[test]
    fn knows_a_kubernetes_manifest_anywhere() {
        assert_eq!(
            FileKind::of("a.yml", "apiVersion: v1\nkind: Pod\n", Language::Yaml),
            Deployment
        );
    }
}
