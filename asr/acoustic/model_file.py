"""The one file that holds a model, and the checks that let a stranger's be used."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from asr.acoustic import version1
from asr.acoustic.mixtures.scoring import Mixtures
from asr.acoustic.model import ConfidenceWeights, Head, Model, Refinement, Usage, Weights
from asr.acoustic.neural.encoder import RATE, STRIDE, Encoder, check_encoder, shipped_encoder
from asr.acoustic.neural.network import Network
from asr.acoustic.topology import FILLER_PHONES, MAX_CONTEXTS, MOVES, POSITIONS, STATES, SUBSTATES, Tying
from asr.features.frontend import FrontEnd, MeanPrior
from asr.storage.archive import damaged, read_archive, write_archive
from lexicon import Condition, InputError, Language

FORMAT_VERSION = 2

# Far above any useful model. They bound what a stranger's file can make us allocate for each frame.
_MAX_WIDTH = 256
_MAX_FFT_BINS = 2049
_MAX_NETWORK_UNITS = 16_384
_MAX_DENSITIES = 100_000
_MAX_COMPONENTS_EACH = 10_000
_MAX_SHIFT_SECONDS = 0.2

_CONFIDENCE_FEATURES = {"transcript": 38, "word": 22}

_MIXTURE_ARRAYS = {"offsets": np.int32, "weights": np.float32, "locations": np.float32, "scales": np.float32}
_NETWORK_ARRAYS = dict.fromkeys(("first", "hidden", "last", "outputs"), np.float32)
_ENCODER = "encoder."
_ARRAYS: dict[str, Mapping[str, type]] = {
    "front_end": dict.fromkeys(("window", "filters", "mixing", "projection"), np.float32),
    "tying": {
        **dict.fromkeys(("contexts", "table", "densities", "phones"), np.int32),
        "transitions": np.float32,
    },
    "mixtures": _MIXTURE_ARRAYS,
    "unadapted": _MIXTURE_ARRAYS,
    "network": _NETWORK_ARRAYS,
    "head": {"priors": np.float32},
    "head.network": _NETWORK_ARRAYS,
}


def save_model(model: Model, path: Path | str, *, with_encoder: bool = True) -> None:
    """Write the model as one file. One that `load_model` would refuse raises InputError.

    Only a shipped model leaves its encoder out, since a later release may ship another.
    """
    try:
        _check(model)
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{path}: not written, because the model could not be read again ({error})"
        ) from None
    front_end, head, arrays = model.front_end, model.head, _arrays(model)
    header = {
        "front_end": {
            name: getattr(front_end, name) for name in ("rate", "preemphasis", "normalise_variance")
        },
        "prior": front_end.prior and asdict(front_end.prior),
        "language": model.language.to_json(),
        "condition": model.condition.to_json(),
        "phones": model.phones,
        "weights": asdict(model.weights),
        "confidence": asdict(model.confidence),
        "usage": {"pause": model.usage.pause, "counts": model.usage.counts},
        "network": model.network and _network_header(model.network),
        "refinement": model.refinement and asdict(model.refinement),
        "head": head
        and {
            "encoder": head.encoder.identity,
            "network": _network_header(head.network),
            "mean_ratio": head.mean_ratio,
            "confidence": asdict(head.confidence),
        },
    }
    if head and with_encoder:
        arrays |= {_ENCODER + name: array for name, array in head.encoder.arrays.items()}
    write_archive(Path(path), "model", FORMAT_VERSION, header, arrays)


def _network_header(network: Network) -> dict[str, Any]:
    return {"offsets": network.offsets, "mixture_weight": network.mixture_weight}


def _arrays(model: Model) -> dict[str, np.ndarray]:
    parts = [part for part in _ARRAYS if getattr(model, part.partition(".")[0]) is not None]
    return {f"{part}.{name}": attrgetter(f"{part}.{name}")(model) for part in parts for name in _ARRAYS[part]}


def load_model(path: Path | str) -> Model:
    """Read a model of this or an earlier format version. A damaged or newer file raises InputError."""
    header, arrays = read_archive(Path(path), "model", FORMAT_VERSION)
    try:
        model = _assembled(header, arrays)
        _check(model)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise damaged(Path(path), "model", error) from None
    return model


def _assembled(header: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> Model:
    def part(name: str) -> dict[str, Any]:
        return {key: arrays[f"{name}.{key}"] for key in _ARRAYS[name]}

    def network(name: str, stored: dict[str, Any]) -> Network:
        return Network(
            **part(name), offsets=tuple(stored["offsets"]), mixture_weight=stored["mixture_weight"]
        )

    front_end, head = FrontEnd(**header["front_end"], **part("front_end")), None
    if header["version"] == 1:
        header = version1.migrated(header, front_end)
    if stored := header.get("head"):
        own = {
            name.removeprefix(_ENCODER): array for name, array in arrays.items() if name.startswith(_ENCODER)
        }
        encoder, confidence = (
            Encoder(own) if own else shipped_encoder(),
            ConfidenceWeights(**stored["confidence"]),
        )
        _require(encoder.identity == stored["encoder"], "its head was trained on another encoder")
        head = Head(
            encoder,
            network("head.network", stored["network"]),
            arrays["head.priors"],
            stored["mean_ratio"],
            confidence,
        )
    return Model(
        replace(front_end, prior=None if header["prior"] is None else MeanPrior(**header["prior"])),
        Language.from_json(header["language"]),
        Condition.from_json(header["condition"]),
        tuple(map(str, header["phones"])),
        Tying(**part("tying")),
        Mixtures(**part("mixtures")),
        Weights(**header["weights"]),
        ConfidenceWeights(**header["confidence"]),
        Usage(**header["usage"]),
        Mixtures(**part("unadapted")) if "unadapted.offsets" in arrays else None,
        network("network", header["network"]) if "network.first" in arrays else None,
        head,
        Refinement(**header["refinement"]) if header.get("refinement") else None,
    )


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _within(indices: np.ndarray, count: int) -> bool:
    return bool(indices.min() >= 0 and indices.max() < count)


def _are_numbers(values: Any, count: int) -> bool:
    return len(values) == count and all(
        isinstance(value, int | float) and abs(value) < 1e9 for value in values
    )


def _check(model: Model) -> None:
    """The kernels trust every shape and index, so a file's are checked here."""
    for name, array in _arrays(model).items():
        part, key = name.rsplit(".", 1)
        _require(array.dtype == _ARRAYS[part][key] and array.size, f"{name} is empty or of the wrong type")
        _require(np.isfinite(array).all(), f"{name} holds values that are not finite")
    _check_front_end(model.front_end)
    _require(model.phones[:2] == FILLER_PHONES, "its phone set lacks silence and garbage")
    _check_tying(model.tying, len(model.phones))
    for mixtures in (model.mixtures, *filter(None, [model.unadapted])):
        _check_mixtures(mixtures, model.front_end.dimensions)
        is_complete = len(mixtures) == len(model.mixtures) and _within(model.tying.densities, len(mixtures))
        _require(is_complete, "its state table names densities that it lacks")
    if model.network:
        _check_network(model.network, model.front_end.dimensions, len(model.mixtures), 1)
    if model.head:
        _check_head(model.head, model)
    _check_confidence(model.confidence)
    if model.refinement:
        _check_refinement(model.refinement)
    _require(0 < model.usage.pause < 1, "its share of pauses is no probability")
    counts = (pair for variants in model.usage.counts.values() for pair in variants.values())
    _require(
        all(0 <= pauses <= tokens < 2**40 for tokens, pauses in counts), "its word counts are impossible"
    )


def _check_confidence(weights: ConfidenceWeights) -> None:
    for name, count in _CONFIDENCE_FEATURES.items():
        _require(_are_numbers(getattr(weights, name), count), "its confidence weights are incomplete")


def _check_refinement(refinement: Refinement) -> None:
    pairs = [*refinement.mixtures.values(), *refinement.head.values()]
    _require(
        0 <= refinement.scale <= 1
        and 0 <= refinement.change_power <= 10
        and all(_are_numbers(pair, 2) and max(map(abs, pair)) <= _MAX_SHIFT_SECONDS for pair in pairs),
        "its settings for boundaries are out of range",
    )


def _check_head(head: Head, model: Model) -> None:
    check_encoder(head.encoder)
    _check_network(head.network, head.encoder.width, len(model.mixtures), STRIDE)
    _check_confidence(head.confidence)
    _require(model.front_end.rate == RATE, f"it has an encoder, and its sample rate is not {RATE} Hz")
    is_usable = head.priors.shape == (len(model.mixtures),) and head.priors.min() > 0
    _require(is_usable and 1 <= head.mean_ratio <= 1000, "its head has impossible priors")


def _check_front_end(front_end: FrontEnd) -> None:
    (bands, bins), (taps, statics, dimensions) = front_end.filters.shape, front_end.projection.shape
    _require(
        type(front_end.rate) is int and 4000 <= front_end.rate <= 96000, "its sample rate is out of range"
    )
    _require(0 <= front_end.preemphasis <= 1, "its pre-emphasis is out of range")
    _require(3 <= bins <= _MAX_FFT_BINS and not (bins - 1) & (bins - 2), "its FFT has an unusable size")
    _require(front_end.window.ndim == 1 and len(front_end.window) <= 2 * (bins - 1), "its window is too long")
    _require(front_end.filters.min() >= 0, "its filterbank has negative weights")
    _require(max(bands, taps, statics, dimensions) <= _MAX_WIDTH, f"it has over {_MAX_WIDTH} features")
    _require(front_end.mixing.shape == (bands + 1, statics), "its front end has the wrong shape")
    if prior := front_end.prior:
        is_whole = _are_numbers(prior.mean, statics - 1) and _are_numbers(prior.spread, statics - 1)
        _require(is_whole and min(prior.spread) > 0 and 0 <= prior.frames < 1e9, "its prior mean is unusable")


def _check_tying(tying: Tying, phones: int) -> None:
    contexts, models = tying.table.shape[-1], len(tying.densities)
    shapes = {
        "contexts": (phones,),
        "table": (phones * POSITIONS, contexts, contexts),
        "densities": (models, STATES),
        "phones": (models,),
        "transitions": (phones, SUBSTATES, MOVES),
    }
    is_shaped = all(getattr(tying, name).shape == shape for name, shape in shapes.items())
    _require(is_shaped and contexts <= MAX_CONTEXTS, "its state table has the wrong shape")
    _require(
        _within(tying.contexts, contexts) and _within(tying.table, models) and _within(tying.phones, phones),
        "its state table names contexts, models or phones that it lacks",
    )
    _require(
        0 <= tying.transitions.min() <= tying.transitions.max() <= 1, "its transitions are no probabilities"
    )


def _check_mixtures(mixtures: Mixtures, dimensions: int) -> None:
    offsets, shape = mixtures.offsets, (mixtures.offsets[-1], dimensions)
    _require(
        offsets.ndim == 1 and offsets[0] == 0 and (offsets[1:] > offsets[:-1]).all(), "a mixture is empty"
    )
    _require(
        len(mixtures) <= _MAX_DENSITIES and mixtures.sizes.max() <= _MAX_COMPONENTS_EACH,
        f"it has over {_MAX_DENSITIES:,} densities, or over {_MAX_COMPONENTS_EACH:,} components in one",
    )
    is_shaped = (
        mixtures.locations.shape == mixtures.scales.shape == shape and mixtures.weights.shape == shape[:1]
    )
    _require(is_shaped, "its mixtures have the wrong shape")
    _require(
        mixtures.weights.min() > 0 and mixtures.scales.min() > 1e-10, "a weight or a scale is not positive"
    )


def _check_network(network: Network, dimensions: int, densities: int, stride: int) -> None:
    (inputs, width), bottleneck = network.first.shape, network.outputs.shape[-1] - 1
    _require(
        bottleneck > 0
        and inputs == len(network.offsets) * dimensions + 1
        and all(type(offset) is int and abs(offset) <= _MAX_WIDTH for offset in network.offsets)
        and network.hidden.shape[1:] == (width + 1, width)
        and network.last.shape == (width + 1, stride * bottleneck)
        and network.outputs.shape == (densities, bottleneck + 1),
        "its network has the wrong shape",
    )
    _require(
        max(inputs, len(network.layers) * max(width, bottleneck)) <= _MAX_NETWORK_UNITS,
        "its network is too large",
    )
    _require(0 <= network.mixture_weight <= 100, "its mixture weight is out of range")
