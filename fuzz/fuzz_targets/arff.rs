#![no_main]

use articula_fuzz::formats::arff;

libfuzzer_sys::fuzz_target!(|text: &str| {
    arff::is_arff(text);
    if let Ok(relation) = arff::parse(text) {
        assert_eq!(relation.weights.len(), relation.lines.len());
    }
});
