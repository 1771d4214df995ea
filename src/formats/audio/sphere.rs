//! NIST SPHERE: a header of `name -type value` lines, then plain samples.

use std::collections::HashMap;
use std::io::{Read, SeekFrom};
use std::ops::Range;

use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::{AudioCodecId, AudioCodecParameters, well_known as codecs};
use symphonia::core::errors::Error as CodecError;
use symphonia::core::io::MediaSource;
use symphonia::core::packet::Packet;
use symphonia::core::units::{Duration, Timestamp};

use super::{Packets, Track, damaged};
use crate::error::Fault;

pub const MARK: &[u8] = b"NIST_1A";
const LONGEST_HEADER: u64 = 1 << 16;
const PACKET_FRAMES: u64 = 4096;

pub fn open(mut source: impl MediaSource + 'static) -> Result<Track, Fault> {
    let mut start = Vec::new();
    source.by_ref().take(LONGEST_HEADER).read_to_end(&mut start).map_err(Fault::new)?;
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
    let channels = number("channel_count").unwrap_or(1.0) as u8;
    if channels == 0 {
        return Err(damaged("the SPHERE header states no channels"));
    }
    let frame_bytes = width * u64::from(channels);
    let present = source.byte_len().unwrap_or(u64::MAX).saturating_sub(header) / frame_bytes;
    let frames = number("sample_count").map_or(present, |stated| present.min(stated as u64));

    let mut codec = AudioCodecParameters::new();
    codec
        .for_codec(id)
        .with_sample_rate(required("sample_rate")? as u32)
        .with_channels(Channels::Discrete(channels.into()))
        .with_bits_per_sample(8 * width as u32)
        .with_max_frames_per_packet(PACKET_FRAMES);
    let packets = Box::new(Samples { source, header, frame_bytes, frames, position: 0 });
    Ok(Track { codec, frames: Some(frames), packets })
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

struct Samples<S> {
    source: S,
    header: u64,
    frame_bytes: u64,
    frames: u64,
    position: u64,
}

impl<S: MediaSource> Packets for Samples<S> {
    fn next(&mut self) -> Result<Option<(Packet, Range<i64>)>, CodecError> {
        let (start, count) = (self.position, PACKET_FRAMES.min(self.frames - self.position));
        if count == 0 {
            return Ok(None);
        }
        let mut bytes = vec![0; (count * self.frame_bytes) as usize];
        self.source.seek(SeekFrom::Start(self.header + start * self.frame_bytes))?;
        self.source.read_exact(&mut bytes)?;
        self.position += count;
        let packet = Packet::new(0, Timestamp::new(start as i64), Duration::new(count), bytes);
        Ok(Some((packet, start as i64..self.position as i64)))
    }

    fn seek(&mut self, frame: u64) -> Result<(), CodecError> {
        self.position = frame.min(self.frames);
        Ok(())
    }
}
