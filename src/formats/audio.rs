//! Sound files: those of recorders, phones, browsers and corpora in, WAV out. The format is told from the content.

mod amended;
mod container;
mod kinds;
mod mp4;
mod opus;
mod plain;
mod reused;
mod sphere;
mod wave;

use std::io::{Cursor, Read};
use std::ops::Range;

use symphonia::core::codecs::audio::well_known::{CODEC_ID_PCM_ALAW, CODEC_ID_PCM_MULAW};
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder};
use symphonia::core::errors::Error as CodecError;
use symphonia::core::io::MediaSource;
use symphonia::core::packet::Packet;

use crate::error::Fault;
pub use kinds::is_sound;

const RATES: Range<u32> = 4_000..768_001;
const CONVERT: &str = "save it as WAV, FLAC or MP3, for example with `ffmpeg -i FILE out.wav`";
/// Lossy decoders need this many frames before a seek's target to reach their steady state.
const WARM_UP: u64 = 8192;
/// A cut MP3 begins with a few packets that refer to lost ones. More than this is damage.
const MAX_BAD_PACKETS: usize = 4;

type Sink<'a> = dyn FnMut(&[&[f32]]) -> Result<(), Fault> + 'a;

/// An open sound file.
pub struct Reader {
    pub rate: u32,
    pub channels: usize,
    /// Samples per channel, where the header states them.
    pub frames: Option<u64>,
    /// As many, or more where the header counts samples that the file has lost.
    pub promised_frames: Option<u64>,
    track: Track,
}

/// A container: the coded pieces of one track, in order.
trait Packets {
    /// The next piece, and the frames that it covers. Frames before 0 are an encoder's run-up.
    fn next(&mut self) -> Result<Option<(Packet, Range<i64>)>, CodecError>;

    /// Moves towards `frame`, but not past it.
    fn seek(&mut self, frame: u64) -> Result<(), CodecError>;
}

struct Track {
    decoder: Decoder,
    frames: Option<u64>,
    /// Frames from here on are an encoder's padding, or were edited out.
    end: Option<u64>,
    /// Its packets' times are rounded, so a span is found only by decoding all that comes before it.
    has_rounded_times: bool,
    packets: Box<dyn Packets>,
}

enum Decoder {
    Opus(opus::Decoder),
    Other(Box<dyn AudioDecoder>),
}

impl Decoder {
    fn new(codec: &AudioCodecParameters) -> Result<Self, Fault> {
        check_rate(codec.sample_rate.unwrap_or(0))?;
        let mut codec = codec.clone();
        // symphonia wants the width that these expand to.
        if [CODEC_ID_PCM_ALAW, CODEC_ID_PCM_MULAW].contains(&codec.codec) {
            codec.with_bits_per_sample(16).with_bits_per_coded_sample(16);
        }
        match reused::take(&codec) {
            Ok(decoder) => Ok(Self::Other(decoder)),
            Err(CodecError::Unsupported(what)) if what.contains("aac too complex") => {
                Err(unsupported("it is HE-AAC, or AAC in more than two channels"))
            }
            Err(cause) => Err(unsupported(cause)),
        }
    }

    fn rate(&self) -> u32 {
        match self {
            Self::Opus(_) => opus::RATE,
            Self::Other(decoder) => decoder.codec_params().sample_rate.unwrap_or(0),
        }
    }

    fn channels(&self) -> usize {
        match self {
            Self::Opus(decoder) => decoder.channels,
            Self::Other(decoder) => decoder.codec_params().channels.as_ref().map_or(1, |it| it.count()),
        }
    }

    /// Gives the rate of what it decoded.
    fn decode(&mut self, packet: &Packet, channels: &mut Vec<Vec<f32>>) -> Result<u32, CodecError> {
        match self {
            Self::Opus(decoder) => decoder.decode(packet, channels).map(|()| opus::RATE),
            Self::Other(decoder) => decoder.decode(packet).map(|sound| {
                sound.copy_to_vecs_planar(channels);
                sound.spec().rate()
            }),
        }
    }
}

impl Reader {
    /// Reads the header of a file or of a `Cursor` over bytes.
    pub fn open(mut source: impl MediaSource + 'static) -> Result<Self, Fault> {
        let mut start = Vec::new();
        source.rewind().map_err(Fault::new)?;
        source.by_ref().take(64).read_to_end(&mut start).and_then(|_| source.rewind()).map_err(Fault::new)?;
        kinds::check_readable(&start)?;
        let layout = if start.starts_with(sphere::MAGIC) {
            Some(sphere::layout(&mut source)?)
        } else {
            wave::layout(&mut source)?
        };
        let promised_frames = layout.as_ref().and_then(plain::Layout::promised_frames);
        let track = match layout {
            Some(layout) => layout.open(source)?,
            None => container::open(source, start.starts_with(kinds::MATROSKA))?,
        };
        let (rate, channels, frames) = (track.decoder.rate(), track.decoder.channels(), track.frames);
        check_rate(rate)?;
        Ok(Self { rate, channels, frames, promised_frames: promised_frames.or(frames), track })
    }

    /// Hands the frames in `wanted` to `sink` piece by piece, one slice for each channel. The file may end sooner.
    pub fn read(
        mut self,
        wanted: Range<u64>,
        mut sink: impl FnMut(&[&[f32]]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.decode(wanted, &mut sink)?;
        if let Decoder::Other(decoder) = self.track.decoder {
            reused::give_back(decoder);
        }
        Ok(())
    }

    fn decode(&mut self, wanted: Range<u64>, sink: &mut Sink) -> Result<(), Fault> {
        let Self { rate, track: Track { ref mut decoder, ref mut packets, end, has_rounded_times, .. }, .. } = *self;
        let end = end.unwrap_or(u64::MAX).min(wanted.end).max(wanted.start);
        let damaged_at = |frame: u64, cause: &dyn std::fmt::Display| {
            damaged(format_args!("at {:.2} s: {cause}", frame as f64 / f64::from(rate)))
        };
        let warm = if has_rounded_times { 0 } else { wanted.start.saturating_sub(WARM_UP).min(i64::MAX as u64 / 2) };
        if warm > 0 {
            packets.seek(warm).map_err(|cause| damaged_at(wanted.start, &cause))?;
        }
        let mut position: Option<i64> = None;
        let (mut channels, mut bad_packets) = (vec![Vec::<f32>::new(); self.channels], 0);
        loop {
            let reached = position.unwrap_or(0).max(warm as i64) as u64;
            if reached >= wanted.end {
                return Ok(());
            }
            let (packet, covered) = match packets.next() {
                Ok(Some((_, covered))) if warm > 0 && covered.end < warm as i64 => continue,
                // Reading on past the end finds a second recording, which must not be lost in silence.
                Ok(Some(_)) if reached >= end => continue,
                Ok(Some(next)) => next,
                Ok(None) => return Ok(()),
                Err(cause) if is_end(&cause) => return Ok(()),
                Err(CodecError::ResetRequired) => return Err(damaged_at(reached, &"a second recording begins")),
                Err(cause) => return Err(damaged_at(reached, &cause)),
            };
            match decoder.decode(&packet, &mut channels) {
                Ok(found) if found != rate => return Err(damaged_at(reached, &"the sample rate changes")),
                Ok(_) => {}
                Err(_) if bad_packets < MAX_BAD_PACKETS => {
                    bad_packets += usize::from(reached >= wanted.start);
                    channels
                        .fill(vec![0.0; covered.end.saturating_sub(covered.start).clamp(0, WARM_UP as i64) as usize]);
                }
                Err(cause) => return Err(damaged_at(reached, &cause)),
            }
            let length = channels.first().map_or(0, Vec::len);
            if length == 0 {
                continue;
            }
            // Counting samples is exact, where timestamps may be rounded.
            let expected = position.unwrap_or(wanted.start as i64);
            if covered.start > expected.saturating_add(i64::from(rate / 10)) {
                return Err(damaged_at(reached, &"a part of the sound is missing"));
            }
            let start = position.unwrap_or(covered.start);
            let within = |frame: u64| (i128::from(frame) - i128::from(start)).clamp(0, length as i128) as usize;
            let piece: Vec<&[f32]> = channels.iter().map(|it| &it[within(wanted.start)..within(end)]).collect();
            if !piece.iter().all(|it| it.iter().fold(true, |finite, sample| finite & sample.is_finite())) {
                return Err(damaged_at(reached, &"a sample is not a number"));
            }
            sink(&piece)?;
            position = Some(start.saturating_add(length as i64));
        }
    }
}

pub fn check_rate(rate: u32) -> Result<(), Fault> {
    if RATES.contains(&rate) {
        return Ok(());
    }
    let cause = format!("the sample rate is {rate} Hz, outside {} to {} Hz", RATES.start, RATES.end - 1);
    Err(Fault::new(cause).fix("record at 16 kHz or more"))
}

fn unsupported(cause: impl std::fmt::Display) -> Fault {
    Fault::new(format!("articula cannot decode this sound ({cause})")).fix(CONVERT)
}

fn damaged(cause: impl std::fmt::Display) -> Fault {
    Fault::new(format!("the sound file is damaged ({cause})"))
        .fix("copy or export it again, or try `ffmpeg -i FILE out.wav`")
}

/// A recorder that was cut off leaves a file that ends before its header says. What is there is still good.
fn is_end(cause: &CodecError) -> bool {
    matches!(cause, CodecError::IoError(cause) if cause.kind() == std::io::ErrorKind::UnexpectedEof)
}

/// One channel of samples between -1 and 1, as a 16-bit WAV file.
pub fn wav(samples: &[f32], rate: u32) -> Vec<u8> {
    let format =
        hound::WavSpec { channels: 1, sample_rate: rate, bits_per_sample: 16, sample_format: hound::SampleFormat::Int };
    let mut bytes = Cursor::new(Vec::with_capacity(44 + 2 * samples.len()));
    let written = hound::WavWriter::new(&mut bytes, format).and_then(|mut writer| {
        samples.iter().try_for_each(|sample| writer.write_sample((sample * 32768.0).round() as i16))?;
        writer.finalize()
    });
    written.expect("memory takes every write");
    bytes.into_inner()
}
