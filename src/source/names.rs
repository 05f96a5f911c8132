//! What a name alone puts out of scope. A name that hand-written code may also bear is not enough.

use super::Reason;
use super::path::{Parts, Words, words};

const VENDORED_FOLDERS: Words = words!(
    "node_modules bower_components jspm_packages site-packages dist-packages __pypackages__
     .yarn .pnpm-store _vendor vendored",
);
/// These folders hold third-party code, unless the project itself deals with vendors or third parties.
const VENDOR_LIKE_FOLDERS: Words = words!("vendor third_party third-party thirdparty 3rdparty");
const INSTALLER_MARKS: Words = words!("modules.txt autoload.php");
const APPLICATION_MARKS: Words = words!("models.py views.py apps.py urls.py");
const APPLICATION_LAYERS: Words = words!(
    "api app apps auth components controllers domain entities features handlers integrations
     models modules pages routes screens services templates views",
);
const PACKAGE_ROOTS: Words = words!("java kotlin scala");
const TOOL_FOLDERS: Words = words!(
    "__pycache__ __generated__ __snapshots__ .audit-artifacts .angular .dart_tool .docusaurus .gradle
     .mypy_cache .next .nox .nuxt .nyc_output .parcel-cache .pytest_cache .ruff_cache .svelte-kit
     .terraform .tox .turbo lcov-report",
);

/// In a name such as `.env.example`, these words mean that the values are made up.
const SAMPLE_MARKS: Words =
    words!("example examples sample template tpl tmpl dist default defaults schema");

const BINARY_EXTENSIONS: Words = words!(
    "png jpg jpeg gif webp avif bmp ico icns tif tiff psd heic mp3 mp4 m4a mov avi mkv webm ogg wav
     flac woff woff2 ttf otf eot pdf docx xlsx pptx zip gz tgz bz2 xz zst 7z rar tar jar war whl
     exe dll so dylib o a rlib class pyc wasm sqlite parquet npy onnx safetensors",
);
/// Stylesheets, trained models and 3D models.
const ASSET_EXTENSIONS: Words = words!(
    "css scss sass less styl pt pth ckpt h5 hdf5 tflite gguf pkl joblib npz mlmodel obj mtl stl
     gltf glb dae fbx ply",
);
const BACKUP_MARKS: Words = words!("bak backup old orig copy save");
const LOCK_FILES: Words = words!(
    "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml packages.lock.json go.sum go.work.sum
     package.resolved .terraform.lock.hcl .pnp.cjs .pnp.loader.mjs .cargo_vcs_info.json
     .cargo-checksum.json .cargo-ok pkg-info",
);
const GENERATED_ENDINGS: Words = words!(
    ".lock .lockfile .min.js .min.mjs .min.css .js.map .mjs.map .cjs.map .css.map .ts.map .mts.map
     .cts.map .snap .tsbuildinfo .pb.go .pb.cc .pb.h _pb2.py _pb2.pyi _pb2_grpc.py .designer.cs
     .g.dart .freezed.dart .pbxproj",
);
const DOCUMENT_EXTENSIONS: Words = words!("md markdown mdx rst adoc asciidoc rdoc pod textile rtf");
const DOCUMENT_NAMES: Words = words!(
    "readme license licence unlicense copying copyright notice patents authors contributors
     maintainers changelog contributing",
);
/// These names count only in capitals, since in lower case each could be a script.
const CAPITALISED_DOCUMENTS: Words =
    words!("CHANGES Changes HISTORY INSTALL NEWS THANKS TODO CREDITS");
const LICENCE_SUFFIXES: Words = words!("apache apache2 bsd gpl lgpl lesser lib mit old");
const DATA_EXTENSIONS: Words = words!(
    "csv tsv jsonl ndjson geojson log svg po pot xlf xliff golden stderr stdout eml crt cer"
);
const LISTS: Words = words!(
    ".gitignore .gitattributes .gitkeep .keep .auditorignore .mailmap .git-blame-ignore-revs
     .editorconfig .prettierignore .eslintignore py.typed",
);

/// Why the folder at `path` is not walked. `holds` tells whether it has an entry of that name,
/// and `is_beside` whether its parent has.
pub fn folder_reason(
    path: &str,
    holds: impl Fn(&str) -> bool,
    is_beside: impl Fn(&str) -> bool,
) -> Option<Reason> {
    let path = path.to_ascii_lowercase();
    let folder = Parts::of(&path);
    let holds_any = |names: Words| names.iter().any(&holds);
    let is_feature = || {
        folder.folders().next().is_some_and(|parent| APPLICATION_LAYERS.has(parent))
            || folder.is_under(PACKAGE_ROOTS)
            || holds_any(APPLICATION_MARKS)
    };
    let vendored = VENDORED_FOLDERS.has(folder.name)
        || (VENDOR_LIKE_FOLDERS.has(folder.name) && (holds_any(INSTALLER_MARKS) || !is_feature()))
        || (folder
            .folders()
            .next()
            .is_some_and(|it| words!("deps extern external externals").has(it))
            && holds_any(words!("LICENSE LICENSE.txt LICENSE.md COPYING COPYRIGHT")))
        || (folder.name == "pods" && holds("Manifest.lock"))
        || holds_any(words!("pyvenv.cfg conda-meta"));
    if vendored {
        return Some(Reason::Vendored);
    }
    let generated = TOOL_FOLDERS.has(folder.name)
        || words!("egg-info dist-info").has(folder.extension)
        || holds("CACHEDIR.TAG")
        || (folder.name == "target" && words!("pom.xml build.sbt").iter().any(is_beside))
        || (holds("CMakeCache.txt") && !holds("CMakeLists.txt"));
    generated.then_some(Reason::Generated)
}

/// Why the file at `path` is not opened.
pub fn file_reason(path: &str) -> Option<Reason> {
    let lower = path.to_ascii_lowercase();
    let file = Parts::of(&lower);
    if BINARY_EXTENSIONS.has(file.extension) {
        Some(Reason::Binary)
    } else if LOCK_FILES.has(file.name)
        || GENERATED_ENDINGS.ends(file.name)
        || is_lock_backup(file.name)
    {
        Some(Reason::Generated)
    } else if ASSET_EXTENSIONS.has(file.extension) {
        Some(Reason::Asset)
    } else if is_document(file) || CAPITALISED_DOCUMENTS.has(Parts::of(path).name) {
        Some(Reason::Documentation)
    } else if DATA_EXTENSIONS.has(file.extension)
        || LISTS.has(file.name)
        || (file.extension == "txt" && !is_build_text(file))
    {
        Some(Reason::Data)
    } else {
        None
    }
}

/// `yarn.lock.orig`, `package-lock.bak.json` or `package-lock copy.json`.
fn is_lock_backup(name: &str) -> bool {
    let original =
        |mark: &str| ['.', '-', '_', ' '].map(|it| name.replacen(&format!("{it}{mark}"), "", 1));
    let originals =
        || BACKUP_MARKS.iter().flat_map(original).chain([name.trim_end_matches('~').to_owned()]);
    name.contains("lock") && originals().any(|it| LOCK_FILES.has(&it) || it.ends_with(".lock"))
}

fn is_document(file: Parts) -> bool {
    let is_plain = matches!(file.extension, "" | "txt")
        || LICENCE_SUFFIXES.has(file.extension)
        || file.extension.bytes().all(|byte| byte.is_ascii_digit());
    let title = file.stem.split_once(['-', '_']).map_or(file.stem, |(title, _)| title);
    let is_titled = DOCUMENT_NAMES.has(file.stem) || words!("license licence").has(title);
    DOCUMENT_EXTENSIONS.has(file.extension)
        || (is_plain && is_titled)
        || (file.extension == "txt" && file.is_under(words!("doc docs")) && !is_build_text(file))
}

/// The `.txt` files that a build reads.
pub fn is_build_text(file: Parts) -> bool {
    let names_packages =
        words!("requirements constraints").iter().any(|word| file.stem.contains(word))
            || file.folders().next() == Some("requirements");
    file.extension == "txt"
        && (names_packages || words!("cmakelists conanfile meson_options").has(file.stem))
}

/// Whether a file of this name holds one machine's variables, and so most likely its secrets.
pub fn is_local_environment(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let mut parts = name.split(['.', '-', '_']).skip(1);
    name.starts_with('.')
        && matches!(parts.next(), Some("env" | "envrc"))
        && !parts.any(|part| SAMPLE_MARKS.has(part))
}
