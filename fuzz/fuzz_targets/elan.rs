#![no_main]

use articula_fuzz::formats::elan;

libfuzzer_sys::fuzz_target!(|text: &str| {
    elan::is_elan(text);
    let _ = elan::parse(text);
});
