"""The phones of a model, and which of them share what."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from asr.acoustic import Model
from asr.acoustic.topology import FILLER_PHONES, MAX_CONTEXTS, POSITIONS, Tying
from asr.kernels.arrays import Ints
from lexicon import Condition, Lexicon, apply_condition, split_stress


@dataclass(frozen=True, eq=False)
class Inventory:
    """Every phone of the language in one condition. The arrays have one entry for each."""

    phones: tuple[str, ...]
    owners: Ints
    """The phone whose model it uses: itself, unless it is a variant of a vowel with a rare variant."""
    roots: Ints
    """Phones with the same root start in the same leaves of the tree."""
    contexts: Ints
    """What it counts as when it is a neighbour. Stress marks are not seen there."""
    shared_vowels: tuple[str, ...]


def make_inventory(
    lexicon: Lexicon,
    condition: Condition,
    word_counts: Mapping[str, int],
    min_variant_tokens: int,
    separate_roots: bool,
) -> Inventory:
    """`lexicon` holds the training words. A word's pronunciations share its count equally."""
    language = lexicon.language
    tokens: dict[str, float] = defaultdict(float)
    for word, variants in apply_condition(lexicon, condition).entries.items():
        for variant in variants:
            for phone in variant:
                tokens[phone] += word_counts[word] / len(variants)
    split_vowels = [] if condition.name == "stress0" else [v for v in language.vowels if v != language.schwa]
    phones = list(FILLER_PHONES)
    for base in (*language.vowels, *language.consonants):
        phones += [base + "0", base + "1"] if base in split_vowels else [base]
    shared = tuple(v for v in split_vowels if min(tokens[v + "0"], tokens[v + "1"]) < min_variant_tokens)
    bases = [split_stress(phone)[0] for phone in phones]
    first_of_base = np.array([bases.index(base) for base in bases], np.int32)
    owners = np.where([base in shared for base in bases], first_of_base, np.arange(len(phones))).astype(
        np.int32
    )

    # Past the limit, the rarest phones count as one neighbour.
    base_tokens: dict[str, float] = defaultdict(float)
    for phone, base in list(zip(phones, bases, strict=True))[len(FILLER_PHONES) :]:
        base_tokens[base] += tokens[phone]
    ranks = {
        base: rank for rank, base in enumerate(sorted(base_tokens, key=lambda base: -base_tokens[base]), 1)
    }
    contexts = np.array([min(ranks.get(base, 0), MAX_CONTEXTS - 1) for base in bases], np.int32)
    return Inventory(tuple(phones), owners, owners if separate_roots else first_of_base, contexts, shared)


def with_marks(model: Model, condition: Condition, phones: tuple[str, ...]) -> Model:
    """A stress0 model under another condition's `phones`. A vowel's variants both get its models."""
    bare = np.array([model.phones.index(split_stress(phone)[0]) for phone in phones])
    old, units = model.tying, (POSITIONS * bare[:, None] + np.arange(POSITIONS)).ravel()
    first_variants = np.searchsorted(bare, old.phones).astype(np.int32)
    tying = Tying(old.contexts[bare], old.table[units], old.densities, first_variants, old.transitions[bare])
    return replace(model, condition=condition, phones=phones, tying=tying)
