"""Times Whisper-base's encoder alone in PyTorch: full precision, unpadded, up to a given layer.

Arguments: a safetensors file with each recording's log-mel bands and articula's features, and the layer.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import torch
from safetensors.torch import load_file
from torch.nn import functional
from transformers import WhisperModel


def main(path: str, depth: int) -> None:
    tensors = load_file(path)
    numbers = range(len(tensors) // 2)
    recordings = [tensors[f"bands {number}"].T.contiguous()[None] for number in numbers]
    encoder = WhisperModel.from_pretrained("openai/whisper-base", dtype=torch.float32).encoder

    # The encoder's own forward insists on 30 s of input and on all layers.
    def encode(bands: torch.Tensor) -> torch.Tensor:
        with torch.inference_mode():
            state = functional.gelu(encoder.conv2(functional.gelu(encoder.conv1(bands)))).transpose(1, 2)
            state = state + encoder.embed_positions.weight[: state.shape[1]]
            for layer in encoder.layers[:depth]:
                state = layer(state, None)
            return functional.layer_norm(state[0], state.shape[2:])

    # Both cores on each recording, then one recording to a core. The quicker way counts.
    seconds = []
    for workers in (1, 2):
        with ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(2 // workers,)) as pool:
            list(pool.map(encode, recordings[:4]))
            start = time.perf_counter()
            outputs = list(pool.map(encode, recordings))
            seconds.append(time.perf_counter() - start)

    ours = torch.cat([tensors[f"features {number}"] for number in numbers])
    cosines = functional.cosine_similarity(ours, torch.cat(outputs))
    result = {
        "seconds": min(seconds),
        "mean_cosine": cosines.mean().item(),
        "first_percentile_cosine": cosines.quantile(0.01).item(),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
