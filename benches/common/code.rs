//! Ordinary functions, with which to fill generated files.

use fastrand::Rng;

pub const NOUNS: [&str; 12] = [
    "account", "invoice", "session", "message", "shipment", "product", "refund", "ticket",
    "payment", "contact", "booking", "coupon",
];

#[derive(Clone, Copy, strum::VariantArray)]
pub enum Language {
    Python,
    TypeScript,
    Rust,
    Go,
    Java,
}

impl Language {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Python => "py",
            Self::TypeScript => "ts",
            Self::Rust => "rs",
            Self::Go => "go",
            Self::Java => "java",
        }
    }

    /// Whole functions, of `lines` lines or a few more.
    pub fn functions(self, lines: usize, rng: &mut Rng) -> String {
        let function = match self {
            Self::Python => PYTHON,
            Self::TypeScript => TYPESCRIPT,
            Self::Rust => RUST,
            Self::Go => GO,
            Self::Java => JAVA,
        };
        let vary = |_| {
            let noun = NOUNS[rng.usize(..NOUNS.len())];
            function.replace("NOUN", noun).replace("SERIAL", &rng.u32(..100_000).to_string())
        };
        (0..lines.div_ceil(function.lines().count())).map(vary).collect()
    }
}

const PYTHON: &str = r#"def total_NOUN_SERIAL(store, owner_id, limit=SERIAL):
    """Adds up the open NOUN entries of one owner."""
    entries = store.find("NOUN", owner=owner_id)
    if len(entries) > limit:
        raise ValueError(f"too many entries for {owner_id}")
    total = 0
    for entry in entries:
        total += entry.amount if entry.is_open else 0
    return total

"#;

const TYPESCRIPT: &str = r#"/** Loads the open NOUN entries of one owner. */
export async function load_NOUN_SERIAL(client: Client, owner: string) {
  const response = await client.get("/NOUN", { owner, limit: SERIAL });
  if (!response.ok) {
    throw new Error(`cannot load entries: ${response.status}`);
  }
  const entries: Entry[] = await response.json();
  return entries.filter((entry) => entry.isOpen);
}

"#;

const RUST: &str = r#"/// Closes the oldest NOUN entry of one owner.
pub fn close_NOUN_SERIAL(store: &mut Store, owner: Id) -> Result<Entry> {
    let entries = store.find("NOUN", owner, SERIAL)?;
    let Some(oldest) = entries.into_iter().min_by_key(Entry::age) else {
        return Err(Error::NothingOpen(owner));
    };
    store.close(oldest.id)?;
    Ok(oldest)
}

"#;

const GO: &str = r#"// Count_NOUN_SERIAL counts the open NOUN entries of one owner.
func Count_NOUN_SERIAL(ctx context.Context, store *Store, owner string) (int, error) {
	entries, err := store.Find(ctx, "NOUN", owner, SERIAL)
	if err != nil {
		return 0, fmt.Errorf("cannot find entries: %w", err)
	}
	open := slices.DeleteFunc(entries, Entry.IsClosed)
	return len(open), nil
}

"#;

const JAVA: &str = r#"    /** Lists the open NOUN entries of one owner. */
    public List<Entry> list_NOUN_SERIAL(Store store, String owner) throws IOException {
        List<Entry> entries = store.find("NOUN", owner, SERIAL);
        if (entries.isEmpty()) {
            throw new IllegalStateException("no entries for " + owner);
        }
        entries.removeIf(Entry::isClosed);
        return entries;
    }

"#;
