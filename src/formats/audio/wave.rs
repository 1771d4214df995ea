//! Headers of uncompressed WAV files.
//!
//! symphonia refuses kinds that recorders do write: RF64, big-endian RIFX, more than 26 channels, and sizes that were
//! never filled in because the recorder wrote to a pipe or was cut off.

use std::io::{self, SeekFrom};

use symphonia::core::codecs::audio::{AudioCodecId, well_known as codecs};
use symphonia::core::io::MediaSource;

use super::damaged;
use super::plain::Layout;
use crate::error::Fault;

const MAX_CHUNKS: usize = 1000;
const EXTENSIBLE: u64 = 0xfffe;

/// `None` for a compressed WAV file and for anything that is not WAV.
pub fn layout(source: &mut impl MediaSource) -> Result<Option<Layout>, Fault> {
    let mut mark = [0; 12];
    let is_wave = source.read_exact(&mut mark).is_ok() && &mark[8..] == b"WAVE";
    if !is_wave || !matches!(&mark[..4], b"RIFF" | b"RIFX" | b"RF64" | b"BW64") {
        return Ok(None);
    }
    read_chunks(source, &mark).map_err(|cause| match cause.kind() {
        io::ErrorKind::UnexpectedEof => damaged("it ends inside its header"),
        _ => damaged(cause),
    })
}

fn read_chunks(source: &mut impl MediaSource, mark: &[u8; 12]) -> io::Result<Option<Layout>> {
    let big_endian = mark.starts_with(b"RIFX");
    let number = |bytes: &[u8]| {
        let append = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        if big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) }
    };
    let is_finished = Some(8 + number(&mark[4..8])) == source.byte_len();
    let (mut format, mut data, mut long_size, mut next) = (None, None, None, 12);
    for _ in 0..MAX_CHUNKS {
        let (mut head, mut body) = ([0; 8], [0; 26]);
        source.seek(SeekFrom::Start(next))?;
        source.read_exact(&mut head)?;
        let (start, size) = (next + 8, number(&head[4..]));
        match &head[..4] {
            b"fmt " => {
                source.read_exact(&mut body[..size.min(26) as usize])?;
                format = Some(body);
            }
            b"ds64" => {
                source.read_exact(&mut body[..16])?;
                long_size = Some(number(&body[8..16]));
            }
            b"data" => {
                let bytes = if size == u64::from(u32::MAX) { long_size.unwrap_or(u64::MAX) } else { size };
                data = Some((start, if bytes == 0 && !is_finished { u64::MAX } else { bytes }));
            }
            _ => {}
        }
        if let (Some(format), Some((start, bytes))) = (format, data) {
            let tag = number(if number(&format[..2]) == EXTENSIBLE { &format[24..26] } else { &format[..2] });
            let (channels, rate) = (number(&format[2..4]) as u16, number(&format[4..8]) as u32);
            let (block, bits) = (number(&format[12..14]), number(&format[14..16]));
            // 24 bits may come in cells of four bytes. Otherwise the bits are more often right than the block size.
            let width = if bits > 16 && block == 4 * u64::from(channels) { 4 } else { bits.div_ceil(8) };
            return Ok(codec(tag, width, big_endian).map(|codec| Layout {
                codec,
                width,
                channels,
                rate,
                start,
                bytes,
            }));
        }
        next = start + size + size % 2;
    }
    Err(io::Error::other("no samples follow its header"))
}

fn codec(tag: u64, width: u64, big_endian: bool) -> Option<AudioCodecId> {
    let either = |little, big| if big_endian { big } else { little };
    Some(match (tag, width) {
        (1, 1) => codecs::CODEC_ID_PCM_U8,
        (1, 2) => either(codecs::CODEC_ID_PCM_S16LE, codecs::CODEC_ID_PCM_S16BE),
        (1, 3) => either(codecs::CODEC_ID_PCM_S24LE, codecs::CODEC_ID_PCM_S24BE),
        (1, 4) => either(codecs::CODEC_ID_PCM_S32LE, codecs::CODEC_ID_PCM_S32BE),
        (3, 4) => either(codecs::CODEC_ID_PCM_F32LE, codecs::CODEC_ID_PCM_F32BE),
        (3, 8) => either(codecs::CODEC_ID_PCM_F64LE, codecs::CODEC_ID_PCM_F64BE),
        (6, 1) => codecs::CODEC_ID_PCM_ALAW,
        (7, 1) => codecs::CODEC_ID_PCM_MULAW,
        _ => return None,
    })
}
