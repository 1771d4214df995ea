//! Vorbis decoders, kept from one file for the next.
//!
//! Building a decoder's codebooks takes as long as decoding a sentence, and the files of a corpus share theirs.

use std::cell::Cell;

use symphonia::core::codecs::audio::well_known::CODEC_ID_VORBIS;
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error as CodecError;

thread_local!(static IDLE: Cell<Option<Box<dyn AudioDecoder>>> = const { Cell::new(None) });

/// A decoder in its first state: the thread's last one if that has the same headers, or else a new one.
pub fn take(codec: &AudioCodecParameters) -> Result<Box<dyn AudioDecoder>, CodecError> {
    let is_alike = |idle: &AudioCodecParameters| {
        (idle.codec, idle.sample_rate, &idle.channels, &idle.extra_data)
            == (codec.codec, codec.sample_rate, &codec.channels, &codec.extra_data)
    };
    match IDLE.take().filter(|idle| is_alike(idle.codec_params())) {
        Some(mut decoder) => {
            decoder.reset();
            Ok(decoder)
        }
        None => symphonia::default::get_codecs().make_audio_decoder(codec, &AudioDecoderOptions::default()),
    }
}

pub fn give_back(decoder: Box<dyn AudioDecoder>) {
    if decoder.codec_params().codec == CODEC_ID_VORBIS {
        IDLE.set(Some(decoder));
    }
}
