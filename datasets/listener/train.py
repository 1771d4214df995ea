"""Trains the listener: `python train.py TOKENS.tsv model.safetensors OUT.safetensors [STEPS]`. See README.md."""

import random
import sys
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor
from windows import OMITTED, Cutter, read_speakers, render

HERE = Path(__file__).parent
LANGUAGES = {"mandarin": 0.6, "english": 0.4}
# The numbers in this file were set by hand.
WIDTH, HEADS, LAYERS, RANK, HIDDEN, PARTS = 512, 8, 2, 32, 256, 3
STEPS, BATCH_FRAMES, WINDOW_FRAMES = 4500, 2304, [128, 128, 128, 96, 48]
LEARNING_RATE, FRAME_WEIGHT, ATTRIBUTE_WEIGHT = 2e-3, 0.4, 0.1
# Regional accents merge these, so a speaker's share of merged tokens is learned beside the network.
MERGERS = ["zh>z ch>c sh>s iii>ii", "ing>in", "in>ing", "eng>en", "ang>an uang>uan", "n>l", "r>l", "er>e"]
# These speakers recorded for learners, and merge nothing. Without them, a pair could drift into one class.
CAREFUL_SPEAKERS = {"chen", "words"}
USUAL_MERGED_SHARE, USUAL_MERGED_TOKENS, MAX_MERGED_SHARE = 0.06, 8, 0.9


class Inventory:
    """One language's outputs: its sounds, then each category's attributes and a class for none of them."""

    def __init__(self, language: str) -> None:
        pack = tomllib.loads((HERE / f"../packs/{language}.toml").read_text(encoding="utf-8"))
        further = tomllib.loads((HERE / "sounds.toml").read_text(encoding="utf-8"))[language]["sounds"]
        sounds = pack["phones"] + further + [{"name": OMITTED, "attributes": []}]
        self.language = language
        self.sounds = {sound["name"]: index for index, sound in enumerate(sounds)}
        self.names = [f"sound:{name}" for name in self.sounds]
        self.categories: list[tuple[int, int, Tensor]] = []
        for category in pack["categories"]:
            names = [attribute["name"] for attribute in category["attributes"]]
            own = [next((at for at, it in enumerate(names) if it in sound["attributes"]), -100) for sound in sounds]
            if len(names) == 1:
                own = [1 if at < 0 else at for at in own]
                names.append(f"not-{names[0]}")
            self.categories.append((len(self.names), len(self.names) + len(names), torch.tensor(own)))
            self.names += [f"attribute:{category['name']}:{name}" for name in names]
        self.confusions: dict[str, list[str]] = defaultdict(list, {"ii": ["i"] * 4, "iii": ["i"] * 4, "i": ["ii"]})
        for target, arrow, heard in (error.split() for pattern in pack["patterns"] for error in pattern["errors"]):
            self.confusions[target].append(heard)
            if arrow == "<>":
                self.confusions[heard].append(target)
        self.counts = torch.ones(len(self.sounds))


class Listener:
    """Whisper's first layers with low-rank changes, and a network on each phone's pooled frames."""

    def __init__(self, whisper: Path, outputs: dict[str, int]) -> None:
        with safe_open(whisper, "pt") as file:
            wanted = ("conv", "embed", *(f"layers.{layer}." for layer in range(LAYERS)))
            names = [name.removeprefix("model.encoder.") for name in file.offset_keys()]
            self.frozen = {it: file.get_tensor(f"model.encoder.{it}").float() for it in names if it.startswith(wanted)}
        self.changes: dict[str, Tensor] = {}
        for name, weight in self.frozen.items():
            if weight.dim() == 1 or name == "conv1.weight":
                self.changes[name] = torch.zeros_like(weight)
            elif not name.startswith("embed"):
                self.frozen[name] = weight = weight.flatten(1).bfloat16()
                self.changes[f"{name}.down"] = torch.randn(RANK, weight.shape[1]) / weight.shape[1] ** 0.5
                self.changes[f"{name}.up"] = torch.zeros(weight.shape[0], RANK)
        shapes = {"hidden": (HIDDEN, PARTS * WIDTH + 1)}
        for language, count in outputs.items():
            shapes |= {language: (count, HIDDEN), f"frames.{language}": (count + 1, WIDTH)}
        self.heads: dict[str, Tensor] = {}
        for name, (rows, columns) in shapes.items():
            self.heads[f"{name}.weight"] = torch.randn(rows, columns) * 0.5 / columns**0.5
            self.heads[f"{name}.bias"] = torch.zeros(rows)

    def changed(self, name: str) -> Tensor:
        return self.frozen[name] + self.changes[name]

    def linear(self, name: str, x: Tensor) -> Tensor:
        x, down, up = x.bfloat16(), self.changes[f"{name}.weight.down"], self.changes[f"{name}.weight.up"]
        y = F.linear(x, self.frozen[f"{name}.weight"]) + F.linear(F.linear(x, down.bfloat16()), up.bfloat16())
        return y + self.changed(f"{name}.bias").bfloat16() if f"{name}.bias" in self.frozen else y

    def norm(self, name: str, x: Tensor) -> Tensor:
        return F.layer_norm(x, (WIDTH,), self.changed(f"{name}.weight"), self.changed(f"{name}.bias"))

    def encode(self, log_mel: Tensor) -> Tensor:
        taps = F.pad(log_mel, (0, 0, 1, 1)).unfold(1, 3, 1).flatten(2).bfloat16()
        x = F.linear(taps, self.changed("conv1.weight").flatten(1).bfloat16(), self.changed("conv1.bias").bfloat16())
        x = F.gelu(self.linear("conv2", F.pad(F.gelu(x), (0, 0, 1, 1)).unfold(1, 3, 2).flatten(2)))
        x = x + self.frozen["embed_positions.weight"][: x.shape[1]]
        for layer in (f"layers.{index}" for index in range(LAYERS)):
            y = self.norm(f"{layer}.self_attn_layer_norm", x).bfloat16()
            q, k, v = (self.linear(f"{layer}.self_attn.{it}_proj", y).unflatten(2, (HEADS, -1)) for it in "qkv")
            y = F.scaled_dot_product_attention(q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2))
            x = x + self.linear(f"{layer}.self_attn.out_proj", y.transpose(1, 2).flatten(2))
            y = F.gelu(self.linear(f"{layer}.fc1", self.norm(f"{layer}.final_layer_norm", x)))
            x = x + self.linear(f"{layer}.fc2", y)
        return F.layer_norm(x, (WIDTH,))

    def head(self, name: str, x: Tensor) -> Tensor:
        return F.linear(x.bfloat16(), *(self.heads[f"{name}.{it}"].bfloat16() for it in ("weight", "bias"))).float()

    def logits(self, language: str, pooled: Tensor, dropout: float = 0.0) -> Tensor:
        return self.head(language, F.dropout(F.relu(self.head("hidden", pooled)), dropout))


def pool(frames: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    """The mean of each third of each span, and its log length."""
    sums, lengths = F.pad(frames.cumsum(0), (0, 0, 1, 0)), ends - starts
    parts = [(starts + lengths * at // PARTS, ends - lengths * (PARTS - 1 - at) // PARTS) for at in range(PARTS)]
    means = [(sums[end] - sums[start]) / (end - start)[:, None] for start, end in parts]
    return torch.cat([*means, lengths.log()[:, None]], 1)


@dataclass
class Example:
    start: int
    end: int
    sound: int
    # The sound that the speaker may have said instead, and whose merger that is.
    partner: int
    merger: tuple[str, int] | None


PARTNERS = {pair.split(">")[0]: (pair.split(">")[1], at) for at, it in enumerate(MERGERS) for pair in it.split()}


def batch(cutter: Cutter, inventory: Inventory) -> tuple[Tensor, Tensor, list[Example]]:
    """Spectrograms, each frame's sound, and the phones with boundaries as loose as an aligner's."""
    frames = random.choice(WINDOW_FRAMES)
    spectrograms, examples = [], []
    labels = np.full(BATCH_FRAMES, len(inventory.names))
    for offset in range(0, BATCH_FRAMES, frames):
        speaker, pieces = cutter.window(frames)
        spectrogram, spans = render(pieces, frames)
        spectrograms.append(spectrogram)
        labels[offset + (spans[-1][2] if spans else 0) : offset + frames] = -100
        for piece, start, end in spans:
            name = piece.sound or OMITTED
            may_merge = piece.is_own and speaker.name not in CAREFUL_SPEAKERS
            partner, merger = PARTNERS.get(name, (name, None)) if may_merge else (name, None)
            labels[offset + start : offset + end] = inventory.sounds[name] if merger is None else -100
            if name == OMITTED:
                start -= random.randint(0, 2)
                end = start + 2
            else:
                start, end = (bound + random.choice([-1, 0, 0, 0, 0, 1]) for bound in (start, end))
            start = min(max(start, 0), frames - 2)
            span = offset + start, offset + min(max(end, start + 2), frames)
            key = None if merger is None else (speaker.name, merger)
            examples.append(Example(*span, inventory.sounds[name], inventory.sounds[partner], key))
    return torch.from_numpy(np.stack(spectrograms)), torch.from_numpy(labels), examples


class Mergers:
    """Each speaker's share of merged tokens, by expectation maximisation with old tokens fading."""

    def __init__(self) -> None:
        self.tallies: dict[tuple[str, int], tuple[float, float]] = defaultdict(lambda: (0.0, 0.0))

    def share(self, key: tuple[str, int] | None) -> float:
        if key is None:
            return 1e-9
        merged, tokens = self.tallies[key]
        share = (merged + USUAL_MERGED_SHARE * USUAL_MERGED_TOKENS) / (tokens + USUAL_MERGED_TOKENS)
        return min(share, MAX_MERGED_SHARE)

    def responsibilities(self, examples: list[Example], own: Tensor, partner: Tensor) -> Tensor:
        merged = (torch.tensor([self.share(it.merger) for it in examples]).logit() + partner - own).sigmoid()
        for example, share in zip(examples, merged.tolist()):
            if example.merger:
                before, tokens = self.tallies[example.merger]
                self.tallies[example.merger] = (0.97 * before + share, 0.97 * tokens + 1)
        return merged


def loss_of(listener: Listener, cutter: Cutter, inventory: Inventory, mergers: Mergers) -> tuple[Tensor, float]:
    spectrograms, labels, examples = batch(cutter, inventory)
    frames = listener.encode(spectrograms).flatten(0, 1)
    starts, ends, own, partner = torch.tensor([(it.start, it.end, it.sound, it.partner) for it in examples]).T
    logits = listener.logits(inventory.language, pool(frames, starts, ends), 0.15)
    losses = [F.cross_entropy(logits[:, : len(inventory.sounds)], it, reduction="none") for it in (own, partner)]
    likelihoods = [-loss.detach() - inventory.counts[it].log() for loss, it in zip(losses, (own, partner))]
    merged = mergers.responsibilities(examples, *likelihoods)
    inventory.counts.index_add_(0, own, 1 - merged).index_add_(0, partner, merged)
    sound_loss = ((1 - merged) * losses[0] + merged * losses[1]).mean()
    loss = sound_loss + FRAME_WEIGHT * F.cross_entropy(listener.head(f"frames.{inventory.language}", frames), labels)
    said = torch.where(merged > 0.5, partner, own)
    for first, last, classes in inventory.categories:
        attribute_loss = F.cross_entropy(logits[:, first:last], classes[said], reduction="sum") / len(said)
        loss = loss + ATTRIBUTE_WEIGHT * attribute_loss
    return loss, sound_loss.item()


def save(listener: Listener, inventories: dict[str, Inventory], path: Path) -> None:
    tensors = {it: value for it, value in (listener.changes | listener.heads).items() if not it.startswith("frames")}
    tensors |= {f"{name}.priors": (it.counts / it.counts.sum()).log() for name, it in inventories.items()}
    names = {language: " ".join(inventory.names) for language, inventory in inventories.items()}
    save_file({name: value.detach().half() for name, value in tensors.items()}, path, names)


def main(tokens: Path, whisper: Path, out: Path, steps: int) -> None:
    random.seed(0)
    torch.manual_seed(0)
    speakers, mergers = read_speakers(tokens), Mergers()
    inventories = {language: Inventory(language) for language in LANGUAGES}
    cutters = {name: Cutter(name, speakers, inventory.confusions) for name, inventory in inventories.items()}
    listener = Listener(whisper, {language: len(inventory.names) for language, inventory in inventories.items()})
    parameters = {name: value.requires_grad_() for name, value in (listener.changes | listener.heads).items()}
    # The first convolution's weights are few and small.
    groups = [{"params": [value], "scale": 0.25 if name == "conv1.weight" else 1} for name, value in parameters.items()]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    recent: dict[str, float] = defaultdict(float)
    for step in range(1, steps + 1):
        for group in optimiser.param_groups:
            group["lr"] = group["scale"] * LEARNING_RATE * min(step / 60, 1, 1.6 * (1 - step / steps))
        language = random.choices(list(LANGUAGES), list(LANGUAGES.values()))[0]
        loss, sound_loss = loss_of(listener, cutters[language], inventories[language], mergers)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        recent[language] += 0.05 * (sound_loss - recent[language])
        if step % 100 == 0 or step == steps:
            print(step, *(f"{name} {value:.3f}" for name, value in recent.items()), flush=True)
            save(listener, inventories, out)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]) if sys.argv[4:] else STEPS)
