#![no_main]

use articula_fuzz::formats::audio::Reader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(reader) = Reader::open(std::io::Cursor::new(bytes.to_vec())) {
        assert!(reader.rate > 0);
        let first = bytes.last().map_or(0, |&frame| u64::from(frame % 4) * 100);
        let _ = reader.read(first..20_000, |_| Ok(()));
    }
});
