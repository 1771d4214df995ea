//! NIST SPHERE: a header of `name -type value` lines, then plain samples.

use std::collections::HashMap;
use std::io::Read;

use symphonia::core::codecs::audio::{AudioCodecId, well_known as codecs};

use super::damaged;
use super::plain::Layout;
use crate::error::Fault;

pub const MAGIC: &[u8] = b"NIST_1A";
const MAX_HEADER_BYTES: u64 = 1 << 16;

pub fn layout(source: impl Read) -> Result<Layout, Fault> {
    let mut start = Vec::new();
    source.take(MAX_HEADER_BYTES).read_to_end(&mut start).map_err(Fault::new)?;
    let text = String::from_utf8_lossy(&start);
    let mut lines = text.lines().skip(1);
    let header: u64 = (lines.next().and_then(|line| line.trim().parse().ok()))
        .ok_or_else(|| damaged("the SPHERE header does not state its size"))?;
    let fields: HashMap<&str, &str> = lines
        .take_while(|line| line.trim() != "end_head")
        .filter_map(|line| {
            let mut words = line.split_whitespace();
            Some((words.next()?, words.nth(1)?))
        })
        .collect();
    let number = |name: &str| fields.get(name).and_then(|value| value.parse::<f64>().ok());
    let required = |name: &str| number(name).ok_or_else(|| damaged(format_args!("the SPHERE header has no {name}")));

    let coding = fields.get("sample_coding").copied().unwrap_or("pcm");
    let width = number("sample_n_bytes").unwrap_or(if coding == "pcm" { 2.0 } else { 1.0 }) as u64;
    let order = fields.get("sample_byte_format").copied().unwrap_or("unstated");
    let id = codec(coding, width, order).ok_or_else(|| {
        Fault::new(format!("articula cannot decode SPHERE samples coded as {coding} ({width} bytes, order {order})"))
            .fix("convert the file with `sph2pipe -f wav`")
    })?;
    let channels = number("channel_count").unwrap_or(1.0) as u16;
    let bytes = number("sample_count").map_or(u64::MAX, |frames| (frames * f64::from(channels) * width as f64) as u64);
    Ok(Layout { codec: id, width, channels, rate: required("sample_rate")? as u32, start: header, bytes })
}

fn codec(coding: &str, width: u64, order: &str) -> Option<AudioCodecId> {
    Some(match (coding, width, order) {
        ("ulaw" | "mu-law", 1, _) => codecs::CODEC_ID_PCM_MULAW,
        ("alaw", 1, _) => codecs::CODEC_ID_PCM_ALAW,
        ("pcm", 1, _) => codecs::CODEC_ID_PCM_S8,
        ("pcm", 2, "01") => codecs::CODEC_ID_PCM_S16LE,
        ("pcm", 2, "10") => codecs::CODEC_ID_PCM_S16BE,
        ("pcm", 3, "01" | "012") => codecs::CODEC_ID_PCM_S24LE,
        ("pcm", 3, "10" | "210") => codecs::CODEC_ID_PCM_S24BE,
        ("pcm", 4, "01" | "0123") => codecs::CODEC_ID_PCM_S32LE,
        ("pcm", 4, "10" | "3210") => codecs::CODEC_ID_PCM_S32BE,
        _ => return None,
    })
}
