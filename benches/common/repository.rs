//! Generates a repository of ordinary source files. The same shape gives the same bytes.

use std::fs;
use std::path::Path;

use fastrand::Rng;

const NOUNS: [&str; 12] = [
    "account", "invoice", "session", "message", "shipment", "product", "refund", "ticket",
    "payment", "contact", "booking", "coupon",
];

/// Extensions, each with a function in which `NOUN` and `SERIAL` vary.
const LANGUAGES: [(&str, &str); 3] = [
    (
        "py",
        r#"def total_NOUN_SERIAL(store, owner_id, limit=SERIAL):
    """Adds up the open NOUN entries of one owner."""
    entries = store.find("NOUN", owner=owner_id)
    if len(entries) > limit:
        raise ValueError(f"too many entries for {owner_id}")
    total = 0
    for entry in entries:
        total += entry.amount if entry.is_open else 0
    return total

"#,
    ),
    (
        "ts",
        r#"/** Loads the open NOUN entries of one owner. */
export async function load_NOUN_SERIAL(client: Client, owner: string) {
  const response = await client.get("/NOUN", { owner, limit: SERIAL });
  if (!response.ok) {
    throw new Error(`cannot load entries: ${response.status}`);
  }
  const entries: Entry[] = await response.json();
  return entries.filter((entry) => entry.isOpen);
}

"#,
    ),
    (
        "rs",
        r#"/// Closes the oldest NOUN entry of one owner.
pub fn close_NOUN_SERIAL(store: &mut Store, owner: Id) -> Result<Entry> {
    let entries = store.find("NOUN", owner, SERIAL)?;
    let Some(oldest) = entries.into_iter().min_by_key(Entry::age) else {
        return Err(Error::NothingOpen(owner));
    };
    store.close(oldest.id)?;
    Ok(oldest)
}

"#,
    ),
];

pub struct Shape<'a> {
    pub folders: usize,
    /// Every folder gets a file of each of these lengths, in lines, rounded up to a whole function.
    pub file_lines: &'a [usize],
}

pub struct Generated {
    pub files: usize,
    pub bytes: usize,
}

pub fn generate(root: &Path, shape: &Shape) -> anyhow::Result<Generated> {
    let mut rng = Rng::with_seed(1);
    let mut generated = Generated { files: 0, bytes: 0 };
    for (number, (extension, function)) in (0..shape.folders).zip(LANGUAGES.iter().cycle()) {
        let folder = root.join(format!("services/area{:03}/src/module{number:05}", number / 50));
        fs::create_dir_all(&folder)?;
        for (index, lines) in shape.file_lines.iter().enumerate() {
            let text = source(function, *lines, &mut rng);
            fs::write(folder.join(format!("{}_{index}.{extension}", noun(&mut rng))), &text)?;
            generated.files += 1;
            generated.bytes += text.len();
        }
    }
    Ok(generated)
}

fn source(function: &str, lines: usize, rng: &mut Rng) -> String {
    let vary =
        |_| function.replace("NOUN", noun(rng)).replace("SERIAL", &rng.u32(..100_000).to_string());
    (0..lines.div_ceil(function.lines().count())).map(vary).collect()
}

fn noun(rng: &mut Rng) -> &'static str {
    NOUNS[rng.usize(..NOUNS.len())]
}
