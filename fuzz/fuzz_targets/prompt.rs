#![no_main]

use articula_fuzz::{PACKS, phonology::Lexicon};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let lexicon = Lexicon::default();
    for pack in &*PACKS {
        if let Ok(prompt) = pack.read_prompt(text, &lexicon) {
            assert!(prompt.units.iter().all(|unit| !unit.phones.is_empty() && !pack.reading(unit).is_empty()));
        }
        let (first, second) = text.split_once('\n').unwrap_or((text, text));
        let _ = pack.read_prompt_as(first, second, &lexicon);
        let _ = pack.read_heard(second);
        let _ = pack.read_phones(second);
    }
});
