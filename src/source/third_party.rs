//! Recognises a library that was copied into the project, wherever it lies.
//!
//! Leaving out product code is a false clean result, so one sign alone is rarely enough.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::content::opening_comments;
use super::path::{Parts, Words, words};
use super::{Language, reader};

const LIBRARIES: Words = words!(
    "jquery sizzle zepto bootstrap popper angular angularjs react react-dom vue preact knockout backbone
     ember mootools prototype scriptaculous underscore lodash ramda moment dayjs luxon axios modernizr
     html5shiv respond requirejs handlebars mustache d3 chart chartjs highcharts plotly echarts raphael
     morris flot leaflet openlayers three pixi phaser gsap anime hammer swiper slick owl select2 selectize
     chosen typeahead datatables fullcalendar flatpickr pikaday nouislider sortable dropzone clipboard
     codemirror ace monaco tinymce ckeditor quill summernote prism highlight marked showdown dompurify
     sweetalert toastr bootbox fancybox lightbox magnific masonry isotope imagesloaded waypoints wow aos
     foundation materialize semantic uikit alpine htmx stimulus turbo socket.io sockjs crypto-js bcrypt
     jszip pdf mathjax katex mermaid redoc swagger-ui fontawesome tribute zxcvbn jdenticon qrcode
     polyfill core-js es5-shim json2 normalize tom-select tablesort",
);
/// Libraries of other languages that are copied as one file.
const SINGLE_FILES: Words = words!(
    "sqlite3.c sqlite3.h stb_image.h stb_image_write.h stb_truetype.h catch.hpp doctest.h miniz.c
     class.phpmailer.php simple_html_dom.php parsedown.php gradlew gradlew.bat mvnw mvnw.cmd",
);
/// A file of a library's name that is smaller is more likely the project's glue for it.
const SMALLEST_LIBRARY: usize = 3000;
/// A header on more files than this is the project's own.
const MOST_FILES_OF_A_STRANGER: usize = 2;

static VERSION: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?-u)(?:\bv|[ @-]|ersion:? )\d+\.\d+\.\d+").ok());
static LICENCE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?i-u)licen[sc]e|copyright|\(c\)|\bMIT\b").ok());

/// What one file's name and header show.
pub struct Signs {
    header: String,
    /// The first line of the header that has words.
    title: String,
    /// Whether it is a library by its own word, which holds however many copies share that header.
    is_certain: bool,
    /// Whether its name is that of a library or of a release, and something else bears that out.
    is_known: bool,
    has_licence: bool,
    has_version: bool,
    /// Whether it is wrapped to load under any module system, as only a published library needs to be.
    is_packaged: bool,
}

impl Signs {
    pub fn of(path: &str, text: &str, language: Language) -> Option<Self> {
        let lower = path.to_ascii_lowercase();
        let file = Parts::of(&lower);
        let is_single_file = SINGLE_FILES.has(file.name) && text.len() > 2000;
        if language != Language::JavaScript && !is_single_file {
            return None;
        }
        let header = opening_comments(text).to_ascii_lowercase();
        let finds =
            |pattern: &Option<Regex>, text| pattern.as_ref().is_some_and(|it| it.is_match(text));
        let (has_licence, has_version) = (finds(&LICENCE, &header), finds(&VERSION, &header));
        let title = header.lines().map(|it| it.trim_matches(|it: char| !it.is_alphanumeric()));
        let title = title
            .map(|it| it.trim_start_matches("license").trim())
            .find(|it| !it.is_empty())
            .unwrap_or_default();
        let opens = |text: &str, name: &str| {
            text.strip_prefix(name).is_some_and(|it| !it.starts_with(char::is_alphabetic))
        };
        let named = LIBRARIES.iter().find(|name| opens(file.stem, name));
        let is_titled = LIBRARIES.iter().any(|name| opens(title, name));
        let start = &text[..text.floor_char_boundary(6000)];
        let is_packaged = start.contains("define.amd") || start.contains("webpackBootstrap");
        let is_large = text.len() > SMALLEST_LIBRARY;
        let is_banner = is_titled || (is_large && named.is_some_and(|name| header.contains(name)));
        let has_versioned_name = finds(&VERSION, file.stem);
        Some(Self {
            is_certain: is_single_file || (is_banner && has_version && has_licence),
            is_known: (named.is_some() && is_large && (has_versioned_name || is_packaged))
                || (has_versioned_name && has_licence && (has_version || is_packaged)),
            title: title.to_owned(),
            header,
            has_licence,
            has_version,
            is_packaged,
        })
    }
}

/// The paths among `files` that are copies of libraries. `exists` tells whether there is such a file.
pub fn copies<'a>(
    root: &Path,
    files: &[(&'a str, &Signs)],
    exists: impl Fn(&str) -> bool,
) -> HashSet<&'a str> {
    let own_names = own_names(root);
    let mut titles: HashMap<&str, usize> = HashMap::new();
    files.iter().for_each(|(_, signs)| *titles.entry(&signs.title).or_default() += 1);
    let is_copy = |(path, signs): &&(&str, &Signs)| {
        let Signs { header, title, is_certain, is_known, has_licence, has_version, is_packaged } =
            signs;
        let stem = Parts::of(path).stem.to_ascii_lowercase();
        let is_own = own_names.iter().any(|name| header.contains(name) || stem == *name);
        let has_twin = exists(&format!("{}.min.js", path.trim_end_matches(".js")));
        let is_shared = *has_licence && titles[title.as_str()] > MOST_FILES_OF_A_STRANGER;
        let is_strangers = *has_licence && !is_shared;
        let is_published = u8::from(*has_version) + u8::from(has_twin) + u8::from(*is_packaged);
        !is_own
            && (*is_certain
                || (*is_known && !is_shared)
                || (is_strangers && is_published >= 2)
                || (has_twin && *is_packaged))
    };
    files.iter().filter(is_copy).map(|(path, _)| *path).collect()
}

/// What the project calls itself. Its folder may be named anything, so manifests come first.
fn own_names(root: &Path) -> Vec<String> {
    let declared =
        ["package.json", "composer.json", "bower.json"].into_iter().filter_map(|manifest| {
            let manifest: serde_json::Value =
                serde_json::from_str(&reader::read(root, manifest).ok()?.text).ok()?;
            Some(manifest["name"].as_str()?.rsplit('/').next()?.to_owned())
        });
    let folder = root.file_name().map(|name| name.to_string_lossy().into_owned());
    let is_telling = |name: &String| {
        name.len() > 2 && !words!("app src repo project code web work main server source").has(name)
    };
    declared.chain(folder).map(|name| name.to_ascii_lowercase()).filter(is_telling).collect()
}
