//! Assesses one recording through the library.
//!
//!     cargo run --release --example assess -- take.wav "这是我的书"

use articula::internals::assessment::assessor::utterance;
use articula::internals::assessment::{Assessor, Verdict, pretrained};
use articula::internals::phonology::{Lexicon, Pack};
use articula::internals::progress::Silent;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [audio, prompt] = arguments.as_slice() else { return Err("usage: assess AUDIO PROMPT".into()) };

    let pack = Pack::load("mandarin")?;
    let assessor = Assessor::new(&pack, pretrained::models(&pack)?, None, &Silent)?;
    let assessment = assessor.assess(&utterance(&pack, audio.as_ref(), prompt, &Lexicon::default())?)?;

    if let Some(reason) = &assessment.reason {
        return Err(reason.as_str().into());
    }
    for phone in assessment.phones.iter().filter(|phone| phone.verdict == Verdict::Incorrect) {
        println!("{}: {} sounded like {}", assessment.units[phone.unit], phone.phone, phone.heard);
        phone.feedback.iter().for_each(|feedback| println!("  {}", feedback.advice));
    }
    Ok(())
}
