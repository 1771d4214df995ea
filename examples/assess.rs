//! Assesses one recording through the library.
//!
//!     cargo run --release --example assess -- take.wav "这是我的书"

use articula::{Assessor, Audio, Verdict};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [audio, prompt] = arguments.as_slice() else { return Err("usage: assess AUDIO PROMPT".into()) };

    let assessment = Assessor::pretrained("mandarin")?.assess(&Audio::read(audio)?, prompt)?;

    if let Some(reason) = &assessment.reason {
        return Err(reason.to_string().into());
    }
    for phone in assessment.phones.iter().filter(|phone| phone.verdict == Verdict::Incorrect) {
        println!("{}: {} sounded like {}", assessment.units[phone.unit].text, phone.phone, phone.heard);
        phone.feedback.iter().for_each(|feedback| println!("  {}", feedback.advice));
    }
    Ok(())
}
