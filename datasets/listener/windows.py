"""Native speech cut up and put together again, so that only the sound can tell what a phone is."""

import csv
import math
import random
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import soundfile
from numpy.typing import NDArray

Samples: TypeAlias = NDArray[np.float32]

RATE, HOP, FRAME = 16_000, 160, 320
OMITTED = "-"
# All shares in this file were set by hand.
GRAFTED, OTHER_VOICE, DELETED, FOREIGN = 0.07, 0.03, 0.015, 0.15
MAX_SPEAKER_SHARE = 0.1
RUN_LENGTHS = {"mandarin": [1, 1, 1, 2, 2, 3, 5, 20], "english": [2, 3, 4, 5, 6, 8, 12, 40]}
# What a learner may say for a sound, where the other language has it: the new class, and that language's sounds.
BORROWED = {
    "mandarin": {"e": ("ɛ", ["EH", "AE"]), "ei": ("ɛ", ["EH", "AE"])},
    "english": {"pʰ": ("P", ["b"]), "tʰ": ("T", ["d"]), "kʰ": ("K", ["g"]), "HH": ("x", ["h"])},
}
# The finals that are spelled with w.
W_FINALS = {"u", "ua", "uo", "uai", "uei", "uan", "uen", "uang", "ueng"}
NASAL_VOWEL_FINALS = {"ang", "iang", "uang"}
TRILLED = {"r", "er", "R"}
TRILL_HERTZ = (22, 32)


@dataclass
class Token:
    sound: str
    unit: int
    is_vowel: bool
    samples: Samples
    # The pause after it.
    pause: Samples
    starts_unit: bool


@dataclass
class Speaker:
    name: str
    utterances: list[list[Token]] = field(default_factory=list)
    silences: list[Samples] = field(default_factory=list)
    by_sound: dict[str, list[Token]] = field(default_factory=lambda: defaultdict(list))
    by_class: tuple[list[Token], list[Token]] = field(default_factory=lambda: ([], []))


@dataclass
class Piece:
    samples: Samples
    sound: str | None = None
    # NaN keeps the piece at its own pace.
    slowness: float = 1.0
    # It is the speaker's own token, which they may have merged with another sound.
    is_own: bool = False


def is_held_out(speaker: str) -> bool:
    """One speaker in six is kept to choose the lines on, but none who recorded a large part of a corpus."""
    return speaker not in {"chen", "words", "cathy"} and zlib.crc32(speaker.encode()) % 6 == 0


def read_speakers(table: Path) -> dict[str, list[Speaker]]:
    """The training speakers of each language, with every recording at one level."""
    rows_by_audio: dict[str, list[dict[str, str]]] = defaultdict(list)
    with table.open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if not is_held_out(row["speaker"]):
                rows_by_audio[row["audio"]].append(row)
    speakers: dict[str, dict[str, Speaker]] = defaultdict(dict)
    for audio, rows in rows_by_audio.items():
        samples = soundfile.read(audio, dtype="float32")[0]
        spans = [(round(float(row["start"]) * RATE), round(float(row["end"]) * RATE)) for row in rows]
        samples *= 0.05 / (samples[spans[0][0] : spans[-1][1]].std() + 1e-6)
        speaker = speakers[rows[0]["language"]].setdefault(rows[0]["speaker"], Speaker(rows[0]["speaker"]))
        speaker.silences.append(samples[: max(spans[0][0] - FRAME, 0)])
        tokens: list[Token] = []
        for row, (start, end), following in zip(rows, spans, [span[0] for span in spans[1:]] + [len(samples)]):
            unit, pause = int(row["unit"]), samples[end : min(following, end + RATE // 4)]
            starts_unit = not tokens or tokens[-1].unit != unit
            tokens.append(Token(row["sound"], unit, row["vowel"] == "true", samples[start:end], pause, starts_unit))
            speaker.by_sound[row["sound"]].append(tokens[-1])
            speaker.by_class[tokens[-1].is_vowel].append(tokens[-1])
        speaker.utterances.append(tokens)
    return {language: list(by_name.values()) for language, by_name in speakers.items()}


def trilled(samples: Samples, start: float) -> Samples:
    """The tongue's beats as dips in the level, from a share of the sound on."""
    time = np.arange(len(samples)) / RATE
    beats = (0.5 + 0.5 * np.cos(2 * math.pi * (random.uniform(*TRILL_HERTZ) * time + random.random()))) ** 1.5
    depth = random.uniform(0.7, 0.95) * np.clip((time / time[-1] - start) * 10, 0, 1)
    beaten: Samples = (samples * (1 - depth * beats)).astype(np.float32)
    return beaten


class Cutter:
    """Makes windows of one language."""

    def __init__(self, language: str, speakers: dict[str, list[Speaker]], confusions: dict[str, list[str]]) -> None:
        self.language, self.speakers, self.confusions = language, speakers[language], confusions
        lengths = [sum(len(token.samples) for token in speaker.by_class[True]) for speaker in self.speakers]
        self.weights = np.minimum(lengths, MAX_SPEAKER_SHARE * sum(lengths)).tolist()
        self.donors: dict[str, list[Token]] = defaultdict(list)
        for speaker in (speaker for group in speakers.values() for speaker in group):
            for sound, tokens in speaker.by_sound.items():
                self.donors[sound] += tokens[:30]

    def window(self, frames: int) -> tuple[Speaker, list[Piece]]:
        speaker = random.choices(self.speakers, self.weights)[0]
        vowels = speaker.by_class[True]
        is_slow_already = sum(len(token.samples) for token in vowels[:20]) / len(vowels[:20]) > RATE / 4
        slowness = random.uniform(0.55, 1.25) if is_slow_already else 0.9 + 1.7 * random.random() ** 2
        pieces: list[Piece] = []
        while sum(len(piece.samples) * piece.slowness for piece in pieces) < frames * FRAME:
            if random.random() < (0.3 if pieces else 0.7):
                pieces.append(Piece(random.choice(speaker.silences)[-random.randint(FRAME, 10 * FRAME) :]))
            for token in self.run(speaker):
                piece = self.changed(token, speaker)
                piece.slowness *= (slowness if token.is_vowel else slowness**0.5) * random.uniform(0.85, 1.2)
                pieces += [piece, Piece(token.pause)] if len(token.pause) else [piece]
        return speaker, pieces

    def run(self, speaker: Speaker) -> list[Token]:
        """A few syllables, or in English a few phones, as they were said."""
        tokens = random.choices(speaker.utterances, [len(tokens) for tokens in speaker.utterances])[0]
        length = random.choice(RUN_LENGTHS[self.language])
        if self.language == "english":
            first = random.randrange(len(tokens))
            return tokens[first : first + length]
        first = random.choice(tokens).unit
        return [token for token in tokens if first <= token.unit < first + length]

    def changed(self, token: Token, speaker: Speaker) -> Piece:
        if random.random() < FOREIGN and (foreign := self.foreign(token)):
            return foreign
        draw = random.random() if token.sound != OMITTED else 1
        if draw < GRAFTED:
            rivals = [sound for sound in self.confusions.get(token.sound, []) if speaker.by_sound.get(sound)]
            is_usual = rivals and random.random() < 0.6
            donors = speaker.by_sound[random.choice(rivals)] if is_usual else speaker.by_class[token.is_vowel]
            token = random.choice(donors or [token])
        elif draw < GRAFTED + OTHER_VOICE:
            # Without these, a change of voice would give the foreign sounds away.
            return Piece(random.choice(self.donors[token.sound]).samples, token.sound)
        elif draw < GRAFTED + OTHER_VOICE + DELETED and not token.is_vowel:
            return Piece(token.samples[:0], OMITTED)
        return Piece(token.samples, token.sound, is_own=True)

    def foreign(self, token: Token) -> Piece | None:
        """A simulated sound that the language does not have, in the token's place."""
        samples = token.samples
        if token.sound in BORROWED[self.language]:
            sound, sources = BORROWED[self.language][token.sound]
            donor = max(random.sample(self.donors[random.choice(sources)], 3), key=lambda it: len(it.samples))
            return Piece(donor.samples, sound, 1.3 if token.is_vowel else 1.0)
        if token.sound in W_FINALS and token.starts_unit:
            source, sound = ("V", "v-") if random.random() < 0.75 else ("W", token.sound)
            donor = max(random.sample(self.donors[source], 3), key=lambda it: len(it.samples))
            return Piece(np.concatenate([donor.samples, samples[len(samples) // 4 :]]), sound)
        if token.sound in NASAL_VOWEL_FINALS and len(samples) >= 8 * FRAME and random.random() < 0.6:
            vowel = samples[: int(len(samples) * random.uniform(0.5, 0.65))]
            return Piece(vowel * np.minimum(np.linspace(5, 0.2, len(vowel), dtype=np.float32), 1), "ɑ̃", 1.7)
        if token.sound in TRILLED and len(samples) >= 4 * FRAME:
            # A slower beat would be no trill.
            return Piece(trilled(samples, 0.45 if token.is_vowel else -1), "trill", math.nan)
        return None


def mel_bank(warp: float) -> Samples:
    """Whisper's 80 bands, hearing every frequency `warp` times as high."""
    mels = np.linspace(0, 15 + 27 * math.log(8, 6.4), 82)
    corners = np.where(mels < 15, mels * 1000 / 15, 1000 * 6.4 ** ((mels - 15) / 27))[:, None]
    hertz = np.linspace(0, RATE / 2, 201) * warp
    low, centre, high = corners[:-2], corners[1:-1], corners[2:]
    triangles = np.maximum(np.minimum((hertz - low) / (centre - low), (high - hertz) / (high - centre)), 0)
    return np.asarray((triangles * 2 * warp / (high - low)).T, dtype=np.float32)


BANKS = [mel_bank(warp) for warp in np.geomspace(0.87, 1.22, 24)]
HANN = np.hanning(401)[:-1].astype(np.float32)
RANDOM = np.random.default_rng(0)


def powers(samples: Samples, centres: NDArray[Any]) -> Samples:
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, (200, 600)), 400)[centres]
    spectra = np.fft.rfft(frames * HANN)
    return np.asarray(spectra.real**2 + spectra.imag**2, dtype=np.float32)


def log_mel(energies: Samples) -> Samples:
    return np.asarray(np.log10(np.maximum(energies, max(energies.max() * 1e-8, 1e-10))) / 4 + 1, dtype=np.float32)


def in_another_room(energies: NDArray[np.floating]) -> Samples:
    hops, bands = energies.shape
    if random.random() < 0.4:
        lags = np.arange(hops)[:, None] - np.arange(hops)
        decay = 10 ** (-0.06 / random.uniform(0.15, 0.7))
        tail = np.where(lags > 0, decay ** np.abs(lags), 0).astype(np.float32) * (1 - decay) @ energies
        energies = energies + tail * 10 ** random.uniform(-1.5, -0.1) * RANDOM.gamma(3, 1 / 3, (hops, bands))
    if random.random() < 0.5:
        colour = 10 ** (-random.uniform(0, 3) * np.arange(bands) / bands)
        level = energies.mean() / colour.mean() * 10 ** -random.uniform(1.0, 4.0)
        flicker = np.linspace(1.5, 6, bands)
        energies = energies + level * colour * RANDOM.gamma(flicker, 1 / flicker, (hops, bands))
    angles = np.pi * np.arange(bands) / bands
    decibels = random.uniform(-18, 12) + sum(random.uniform(-7, 7) / k**0.5 * np.cos(k * angles) for k in range(1, 7))
    if random.random() < 0.1:
        decibels = decibels - 8 * np.maximum(np.arange(bands) - random.randint(66, 78), 0)
    return np.asarray(energies * 10 ** (decibels / 10), dtype=np.float32)


def render(pieces: list[Piece], frames: int) -> tuple[Samples, list[tuple[Piece, int, int]]]:
    """The log-mel spectrogram, and the frames of each sound that lies whole in it."""
    lengths = np.array([len(piece.samples) for piece in pieces])
    slowness = np.nan_to_num([piece.slowness for piece in pieces], nan=1.0)
    source, slowed = np.r_[0, lengths.cumsum()], np.r_[0, (lengths * slowness).cumsum()]
    centres = np.interp(np.arange(2 * frames) * HOP, slowed, source).astype(int)
    energies = powers(np.concatenate([piece.samples for piece in pieces]), centres) @ random.choice(BANKS)
    bounds = np.round(slowed / FRAME).astype(int).tolist()
    spans = [(piece, start, end) for piece, start, end in zip(pieces, bounds, bounds[1:]) if piece.sound]
    return log_mel(in_another_room(energies)), [span for span in spans if span[2] <= frames]
