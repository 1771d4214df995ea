//! The formats that symphonia unpacks.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use symphonia::core::codecs::audio::well_known::{CODEC_ID_ADPCM_IMA_WAV, CODEC_ID_ADPCM_MS, CODEC_ID_MP3};
use symphonia::core::errors::{Error as CodecError, SeekErrorKind};
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatOptions, FormatReader, SeekMode, SeekTo, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream, MediaSourceStreamOptions};
use symphonia::core::meta::MetadataOptions;
use symphonia::core::packet::Packet;
use symphonia::core::units::{Duration, Timestamp};

use super::{CONVERT, Packets, Track, damaged, is_end, unsupported};
use crate::error::Fault;

struct Container {
    format: Box<dyn FormatReader>,
    track: u32,
    frames_per_tick: f64,
    /// The timestamp of the first audible frame.
    origin: i64,
    is_mp3: bool,
    can_seek: bool,
}

pub fn open(mut source: impl MediaSource + 'static) -> Result<Track, Fault> {
    let run_up = mp4_priming(&mut source).unwrap_or(0);
    source.rewind().map_err(Fault::new)?;
    let stream = MediaSourceStream::new(Box::new(source), MediaSourceStreamOptions::default());
    let format = symphonia::default::get_probe()
        .probe(&Hint::new(), stream, FormatOptions::default(), MetadataOptions::default())
        .map_err(|cause| match cause {
            CodecError::Unsupported(what) if what.contains("probe") => {
                Fault::new("not a sound file of a kind that articula reads").fix(CONVERT)
            }
            CodecError::Unsupported(what) if what.contains("missing") => damaged(what),
            CodecError::Unsupported(what) => unsupported(what),
            cause if is_end(&cause) => damaged("it ends inside its header"),
            cause => damaged(cause),
        })?;
    let no_sound = || Fault::new("the file has no sound track that articula can decode").fix(CONVERT);
    let track = format.default_track(TrackType::Audio).ok_or_else(no_sound)?;
    let codec = track.codec_params.as_ref().and_then(|codec| codec.audio()).ok_or_else(no_sound)?.clone();
    let rate = f64::from(codec.sample_rate.unwrap_or(1));
    let frames_per_tick =
        track.time_base.map_or(1.0, |base| rate * f64::from(base.numer.get()) / f64::from(base.denom.get()));
    // Without an encoder's tag, the length of an MP3 file is only a guess from its first packets.
    let is_mp3 = codec.codec == CODEC_ID_MP3;
    let frames = track.num_frames.filter(|_| !is_mp3 || track.delay.is_some());
    let container = Container {
        track: track.id,
        frames_per_tick,
        origin: track.start_ts.get().max(run_up),
        is_mp3,
        // symphonia 0.6 lands in the wrong place in these.
        can_seek: ![CODEC_ID_ADPCM_MS, CODEC_ID_ADPCM_IMA_WAV].contains(&codec.codec),
        format,
    };
    Ok(Track { codec, frames, packets: Box::new(container) })
}

impl Packets for Container {
    fn next(&mut self) -> Result<Option<(Packet, Range<i64>)>, CodecError> {
        while let Some(mut packet) = self.format.next_packet()? {
            if packet.track_id != self.track {
                continue;
            }
            // symphonia would drop all that follows the stated length, even if that was guessed or the file goes on.
            if self.is_mp3 {
                packet.trim_end = Duration::new(0);
            }
            let start = packet.pts.saturating_add(packet.trim_start);
            let frame =
                |tick: Timestamp| (tick.get().saturating_sub(self.origin) as f64 * self.frames_per_tick).round();
            let covered = frame(start) as i64..frame(start.saturating_add(packet.dur)) as i64;
            return Ok(Some((packet, covered)));
        }
        Ok(None)
    }

    fn seek(&mut self, frame: u64) -> Result<(), CodecError> {
        if !self.can_seek {
            return Ok(());
        }
        let ts = Timestamp::new(self.origin.saturating_add((frame as f64 / self.frames_per_tick) as i64));
        match self.format.seek(SeekMode::Accurate, SeekTo::Timestamp { ts, track_id: self.track }) {
            // Reading on finds the true end.
            Err(CodecError::SeekError(SeekErrorKind::OutOfRange)) => Ok(()),
            Err(cause) if !is_end(&cause) => Err(cause),
            _ => Ok(()),
        }
    }
}

/// The ticks that an MP4 file's edit list tells players to skip, which symphonia does not. Without this, times from a
/// TextGrid would be off by the AAC encoder's run-up of 20 to 130 ms.
fn mp4_priming(source: &mut (impl Read + Seek)) -> Option<i64> {
    source.seek(SeekFrom::Start(4)).ok()?;
    if &bytes(source)? != b"ftyp" {
        return None;
    }
    let movie = inside(source, 0..u64::MAX, &[b"moov"])?;
    boxes(source, movie, b"trak").into_iter().find_map(|track| {
        inside(source, track.clone(), &[b"mdia", b"minf", b"smhd"])?;
        inside(source, track, &[b"edts", b"elst"])?;
        let list: [u8; 16] = bytes(source)?;
        let first_time = match list[0] {
            0 => i32::from_be_bytes(*list.last_chunk()?).into(),
            _ => i64::from_be_bytes(bytes(source)?),
        };
        Some(first_time.max(0))
    })
}

fn bytes<const COUNT: usize>(source: &mut impl Read) -> Option<[u8; COUNT]> {
    let mut bytes = [0; COUNT];
    source.read_exact(&mut bytes).ok().map(|()| bytes)
}

/// Moves to the content of the first box along `path`.
fn inside(source: &mut (impl Read + Seek), within: Range<u64>, path: &[&[u8; 4]]) -> Option<Range<u64>> {
    let content = path.iter().try_fold(within, |within, kind| boxes(source, within, kind).into_iter().next())?;
    source.seek(SeekFrom::Start(content.start)).ok().map(|_| content)
}

/// The contents of the boxes of one kind, among the first hundred.
fn boxes(source: &mut (impl Read + Seek), mut within: Range<u64>, kind: &[u8; 4]) -> Vec<Range<u64>> {
    let next = || {
        source.seek(SeekFrom::Start(within.start)).ok().filter(|_| !within.is_empty())?;
        let (size, name) = (u32::from_be_bytes(bytes(source)?), bytes::<4>(source)?);
        let (head, size) = if size == 1 { (16, u64::from_be_bytes(bytes(source)?)) } else { (8, size.into()) };
        let content = within.start + head..within.start.checked_add(size.max(head))?;
        within.start = content.end;
        Some((name, content))
    };
    std::iter::from_fn(next).take(100).filter(|(name, _)| name == kind).map(|(_, content)| content).collect()
}
