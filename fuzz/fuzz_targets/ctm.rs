#![no_main]

use articula_fuzz::formats::ctm;

libfuzzer_sys::fuzz_target!(|text: &str| {
    ctm::is_ctm(text);
    let _ = ctm::parse(text);
});
