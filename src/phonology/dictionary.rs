//! The embedded pronunciation tables: sorted lines, unpacked on first use and searched in place.

use std::sync::OnceLock;

pub static MANDARIN: Dictionary = Dictionary::new(include_bytes!("../../datasets/lexicons/mandarin.txt.zst"));
pub static ENGLISH: Dictionary = Dictionary::new(include_bytes!("../../datasets/lexicons/english.txt.zst"));

pub struct Dictionary {
    packed: &'static [u8],
    text: OnceLock<String>,
}

impl Dictionary {
    const fn new(packed: &'static [u8]) -> Self {
        Self { packed, text: OnceLock::new() }
    }

    pub fn text(&self) -> &str {
        self.text.get_or_init(|| {
            let bytes = zstd::decode_all(self.packed).expect("an embedded table unpacks");
            String::from_utf8(bytes).expect("an embedded table is UTF-8")
        })
    }

    /// The tab-separated fields after the word.
    pub fn get(&self, word: &str) -> Option<std::str::Split<'_, char>> {
        self.search(word).ok()
    }

    /// The word's fields, or else whether a longer word starts with it.
    pub fn search(&self, word: &str) -> Result<std::str::Split<'_, char>, bool> {
        let text = self.text();
        let (mut low, mut high) = (0, text.len());
        while low < high {
            let middle = (low + high) / 2;
            let start = memchr::memrchr(b'\n', &text.as_bytes()[low..middle]).map_or(low, |at| low + at + 1);
            let end = start + memchr::memchr(b'\n', &text.as_bytes()[start..]).unwrap_or(text.len() - start);
            let mut fields = text[start..end].split('\t');
            match fields.next().unwrap_or_default().cmp(word) {
                std::cmp::Ordering::Less => low = end + 1,
                std::cmp::Ordering::Equal => return Ok(fields),
                std::cmp::Ordering::Greater => high = start,
            }
        }
        Err(text.get(low..).is_some_and(|rest| rest.starts_with(word)))
    }
}
