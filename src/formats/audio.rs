//! Sound files: WAV, AIFF, FLAC, MP3, Ogg Vorbis, M4A and SPHERE in, WAV out. The format is told from the content.

mod sphere;

use std::io::{Cursor, Read};
use std::ops::Range;

use symphonia::core::codecs::audio::well_known::CODEC_ID_OPUS;
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error as CodecError;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatOptions, FormatReader, SeekMode, SeekTo, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream, MediaSourceStreamOptions};
use symphonia::core::meta::MetadataOptions;
use symphonia::core::packet::Packet;
use symphonia::core::units::Timestamp;

use crate::error::Fault;

pub const RATES: Range<u32> = 4_000..768_001;
const CONVERT: &str = "save it as WAV, FLAC, MP3, Ogg Vorbis or M4A, for example with `ffmpeg -i FILE out.wav`";
/// Lossy decoders need this many frames before a seek's target to reach their steady state.
const WARM_UP: u64 = 8192;
/// A cut MP3 begins with a few packets that refer to lost ones. More than this is damage.
const FORGIVEN_PACKETS: usize = 4;

/// An open sound file.
pub struct Reader {
    pub rate: u32,
    /// Samples per channel, where the header states them.
    pub frames: Option<u64>,
    packets: Box<dyn Packets>,
    decoder: Box<dyn AudioDecoder>,
}

/// A container: the coded pieces of one track, in order.
trait Packets {
    /// The next piece, and the frames that it covers.
    fn next(&mut self) -> Result<Option<(Packet, Range<i64>)>, CodecError>;

    /// Moves to `frame` or somewhat before it.
    fn seek(&mut self, frame: u64) -> Result<(), CodecError>;
}

struct Track {
    codec: AudioCodecParameters,
    frames: Option<u64>,
    packets: Box<dyn Packets>,
}

impl Reader {
    /// Reads the header of a file or of a `Cursor` over bytes.
    pub fn open(mut source: impl MediaSource + 'static) -> Result<Self, Fault> {
        let mut start = Vec::new();
        source.by_ref().take(64).read_to_end(&mut start).and_then(|_| source.rewind()).map_err(Fault::new)?;
        if let Some(cause) = unreadable_kind(&start) {
            return Err(Fault::new(cause).fix(CONVERT));
        }
        if start.is_empty() {
            return Err(Fault::new("the file is empty").fix("record or copy it again"));
        }
        let track = if start.starts_with(sphere::MARK) { sphere::open(source)? } else { Container::open(source)? };
        if track.codec.codec == CODEC_ID_OPUS {
            return Err(Fault::new("the sound is coded as Opus, which articula cannot decode").fix(CONVERT));
        }
        let rate = track.codec.sample_rate.unwrap_or(0);
        if !RATES.contains(&rate) {
            let cause = format!("the sample rate is {rate} Hz, outside {} to {} Hz", RATES.start, RATES.end - 1);
            return Err(Fault::new(cause).fix("record at 16 kHz or more"));
        }
        let decoder = symphonia::default::get_codecs()
            .make_audio_decoder(&track.codec, &AudioDecoderOptions::default())
            .map_err(|cause| Fault::new(format!("articula cannot decode this sound ({cause})")).fix(CONVERT))?;
        Ok(Self { rate, frames: track.frames, packets: track.packets, decoder })
    }

    /// Hands the frames in `wanted` to `sink` piece by piece, as the mean of the channels. The file may end sooner.
    pub fn read(mut self, wanted: Range<u64>, mut sink: impl FnMut(&[f32]) -> Result<(), Fault>) -> Result<(), Fault> {
        let rate = self.rate;
        let damaged_at = |frame: u64, cause: &dyn std::fmt::Display| {
            damaged(format_args!("at {:.2} s: {cause}", frame as f64 / f64::from(rate)))
        };
        let sought = wanted.start > 2 * WARM_UP;
        if sought {
            match self.packets.seek(wanted.start - WARM_UP) {
                Ok(()) => self.decoder.reset(),
                Err(cause) if is_end(&cause) => return Ok(()),
                Err(cause) => return Err(damaged_at(wanted.start, &cause)),
            }
        }
        let mut position = (!sought).then_some(0);
        let (mut channels, mut mono, mut bad_packets) = (Vec::<Vec<f32>>::new(), Vec::new(), 0);
        while position.is_none_or(|position| position < wanted.end) {
            let (packet, covered) = match self.packets.next() {
                Ok(Some(next)) => next,
                Ok(None) => break,
                Err(cause) if is_end(&cause) => break,
                Err(cause) => return Err(damaged_at(position.unwrap_or(wanted.start), &cause)),
            };
            let stated = covered.start.max(0) as u64;
            match self.decoder.decode(&packet) {
                Ok(sound) if sound.spec().rate() != rate => return Err(damaged_at(stated, &"the sample rate changes")),
                Ok(sound) => {
                    sound.copy_to_vecs_planar(&mut channels);
                    mix(&channels, &mut mono);
                }
                Err(_) if bad_packets < FORGIVEN_PACKETS => {
                    bad_packets += usize::from(!sought || stated >= wanted.start);
                    mono.clear();
                    mono.resize(covered.end.saturating_sub(covered.start).clamp(0, WARM_UP as i64) as usize, 0.0);
                }
                Err(cause) => return Err(damaged_at(stated, &cause)),
            }
            if mono.is_empty() {
                continue;
            }
            let start = position.unwrap_or(stated);
            if stated > start + u64::from(rate / 10) || (position.is_none() && start > wanted.start) {
                return Err(damaged_at(start, &"a part of the sound is missing"));
            }
            let within = |frame: u64| frame.saturating_sub(start).min(mono.len() as u64) as usize;
            let piece = &mono[within(wanted.start)..within(wanted.end)];
            if !piece.iter().fold(true, |finite, sample| finite & sample.is_finite()) {
                return Err(damaged_at(start, &"a sample is not a number"));
            }
            sink(piece)?;
            position = Some(start + mono.len() as u64);
        }
        Ok(())
    }
}

/// Formats that people do bring and that cannot be decoded here, so that the message can name them.
fn unreadable_kind(start: &[u8]) -> Option<String> {
    let marks: [(&[u8], &str); 6] = [
        (b"\x1a\x45\xdf\xa3", "WebM or Matroska, usually with Opus sound"),
        (b"#!AMR", "AMR"),
        (b"\x30\x26\xb2\x75", "Windows Media"),
        (b"caff", "Core Audio (CAF)"),
        (b"\x02#!SILK", "a SILK voice message"),
        (b"version https://git-lfs", "a Git LFS pointer in place of the sound"),
    ];
    let (_, kind) = marks.iter().find(|(mark, _)| start.starts_with(mark))?;
    Some(format!("the file is {kind}, which articula cannot decode"))
}

fn damaged(cause: impl std::fmt::Display) -> Fault {
    Fault::new(format!("the sound file is damaged ({cause})")).fix("copy or export it again")
}

/// A recorder that was cut off leaves a file that ends before its header says. What is there is still good.
fn is_end(cause: &CodecError) -> bool {
    use symphonia::core::errors::SeekErrorKind::OutOfRange;
    matches!(cause, CodecError::SeekError(OutOfRange))
        || matches!(cause, CodecError::IoError(cause) if cause.kind() == std::io::ErrorKind::UnexpectedEof)
}

fn mix(channels: &[Vec<f32>], mono: &mut Vec<f32>) {
    mono.clear();
    let Some((first, others)) = channels.split_first() else { return };
    mono.extend_from_slice(first);
    for channel in others {
        mono.iter_mut().zip(channel).for_each(|(sum, sample)| *sum += sample);
    }
    if !others.is_empty() {
        mono.iter_mut().for_each(|sum| *sum /= channels.len() as f32);
    }
}

/// Every format that symphonia reads.
struct Container {
    format: Box<dyn FormatReader>,
    track: u32,
    frames_per_tick: f64,
    /// The timestamp of the first audible frame.
    origin: i64,
}

impl Container {
    fn open(source: impl MediaSource + 'static) -> Result<Track, Fault> {
        let stream = MediaSourceStream::new(Box::new(source), MediaSourceStreamOptions::default());
        let format = symphonia::default::get_probe()
            .probe(&Hint::new(), stream, FormatOptions::default(), MetadataOptions::default())
            .map_err(|cause| match cause {
                CodecError::Unsupported(what) if what.contains("probe") => {
                    Fault::new("not a sound file of a kind that articula reads").fix(CONVERT)
                }
                CodecError::Unsupported(what) => {
                    Fault::new(format!("articula cannot decode this sound ({what})")).fix(CONVERT)
                }
                cause if is_end(&cause) => damaged("it ends inside its header"),
                cause => damaged(cause),
            })?;
        let no_sound = || Fault::new("the file has no sound track that articula can decode").fix(CONVERT);
        let track = format.default_track(TrackType::Audio).ok_or_else(no_sound)?;
        let codec = track.codec_params.as_ref().and_then(|codec| codec.audio()).ok_or_else(no_sound)?.clone();
        let rate = f64::from(codec.sample_rate.unwrap_or(1));
        let frames_per_tick =
            track.time_base.map_or(1.0, |base| rate * f64::from(base.numer.get()) / f64::from(base.denom.get()));
        let (frames, origin) = (track.num_frames, track.start_ts.get().max(0));
        let packets = Box::new(Self { track: track.id, format, frames_per_tick, origin });
        Ok(Track { codec, frames, packets })
    }
}

impl Packets for Container {
    fn next(&mut self) -> Result<Option<(Packet, Range<i64>)>, CodecError> {
        while let Some(packet) = self.format.next_packet()? {
            if packet.track_id == self.track {
                let start = packet.pts.saturating_add(packet.trim_start);
                let frame =
                    |tick: Timestamp| (tick.get().saturating_sub(self.origin) as f64 * self.frames_per_tick).round();
                let covered = frame(start) as i64..frame(start.saturating_add(packet.dur)) as i64;
                return Ok(Some((packet, covered)));
            }
        }
        Ok(None)
    }

    fn seek(&mut self, frame: u64) -> Result<(), CodecError> {
        let ts = Timestamp::new(self.origin.saturating_add((frame as f64 / self.frames_per_tick) as i64));
        self.format.seek(SeekMode::Accurate, SeekTo::Timestamp { ts, track_id: self.track }).map(drop)
    }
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
