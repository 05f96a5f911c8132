//! Every link in the project's pages, and every page that the code or a recipe names, leads somewhere.

use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use crate::harness::read;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn files_in(folder: &str) -> impl Iterator<Item = PathBuf> {
    let mut walk = ignore::WalkBuilder::new(Path::new(ROOT).join(folder));
    let entries = walk.require_git(false).build().map(|entry| entry.unwrap().into_path());
    entries.filter(|path| path.is_file())
}

/// The anchor of each heading, as GitHub makes it.
fn anchors(page: &str) -> Vec<String> {
    let (mut anchors, mut heading) = (Vec::new(), String::new());
    for event in Parser::new(page) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading += &text,
            Event::End(TagEnd::Heading(_)) => {
                heading.retain(|it| it.is_alphanumeric() || " -_".contains(it));
                anchors.push(heading.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if path.is_empty() { page.to_owned() } else { page.with_file_name(path) };
    target.exists() && (anchor.is_empty() || anchors(&read(target)).iter().any(|it| it == anchor))
}

#[test]
fn every_link_in_a_page_leads_to_a_file_and_a_heading() {
    let image = Regex::new(r#"src="([^"]+)""#).unwrap();
    let (mut links, mut broken) = (0, Vec::new());
    let is_page = |path: &PathBuf| {
        path.extension().is_some_and(|it| it == "md")
            && !path.starts_with(Path::new(ROOT).join("tests/fuzz"))
    };
    for page in files_in("").filter(is_page) {
        for event in Parser::new_ext(&read(&page), Options::ENABLE_TABLES) {
            let link = match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    dest_url.to_string()
                }
                Event::Html(ref html) if let Some(found) = image.captures(html) => {
                    found[1].to_owned()
                }
                _ => continue,
            };
            links += 1;
            if !link.contains("://") && !leads_somewhere(&page, &link) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
    assert!(links > 100, "only {links} links were found");
}

#[test]
fn every_page_that_the_code_or_a_recipe_names_exists() {
    let page = Regex::new(r"[ `(]docs/[a-z/-]+\.md(#[a-z-]+)?").unwrap();
    let beside_docs = Path::new(ROOT).join("README.md");
    let mut named = 0;
    for file in files_in("src").chain(files_in("config")) {
        for found in page.find_iter(&read(&file)) {
            named += 1;
            assert!(leads_somewhere(&beside_docs, &found.as_str()[1..]), "{file:?}: {found:?}");
        }
    }
    assert!(named > 0);
}
