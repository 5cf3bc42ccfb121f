"""ELAN's annotation files (`.eaf`)."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from asr.corpus.interviews.turns import MAX_INTERVIEW_BYTES
from asr.corpus.transcripts import read_plain_text
from lexicon.errors import InputError

# The format nests five deep.
_DEEPEST = 16
_REMEDY = "open it in ELAN and save it again"
# Toolbox and FLEx name tiers as in "tx@Ann" and "Ann_phrase-txt-en".
_TEXT = re.compile(r"(^|[^a-z])(tx|txt|text|trs|transcript(ion)?|orth?(o|ography)?|utterances?)($|[^a-z])")
_NO_SPEECH = re.compile(
    r"(^|[^a-z])(notes?|comments?|translations?|ft|gls|gloss(es)?|gestures?|gaze|style|topics?|noises?"
    r"|background|title)($|[^a-z])"
)
# An aligner's tiers, as in "Ann - phones", "Ann_words" and "words@Ann".
_LEVEL = re.compile(
    r"(?:(?P<owner>.{1,200}?)(?: - |[ _-]))?(?P<level>(?:word|phone|phoneme|syllable|stress|flag)s?)",
    re.IGNORECASE,
)

type Labels = list[tuple[float, float, str]]


@dataclass(frozen=True)
class ElanTier:
    """A tier's annotations that have times, their own or their parents', in seconds of the audio file."""

    name: str
    participant: str
    parent: str | None
    has_own_times: bool
    is_coded: bool
    """Its labels come from a controlled vocabulary."""
    labels: Labels


def read_document(path: Path, encoding: str = "utf-8") -> Element:
    """The file's XML. One with a document type, which could declare entities, is refused unread."""
    builder, parser, depth = TreeBuilder(), expat.ParserCreate(), 0

    def refuse(*_: object) -> None:
        raise InputError(f"{path}: has a DOCTYPE, which ELAN never writes; remove that declaration")

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > _DEEPEST or (depth == 1 and tag != "ANNOTATION_DOCUMENT"):
            raise InputError(f"{path}: not an ELAN file; {_REMEDY}")
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    parser.StartDoctypeDeclHandler, parser.StartElementHandler, parser.EndElementHandler = refuse, start, end
    parser.CharacterDataHandler, parser.buffer_text = builder.data, True
    text = read_plain_text(path, encoding, limit=MAX_INTERVIEW_BYTES)
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        line = error.lineno + text.count("\n", 0, len(text) - len(text.lstrip()))
        raise InputError(
            f"{path}:{line}: truncated or damaged ({expat.ErrorString(error.code)}); copy it again"
        ) from None
    document = builder.close()
    header = document.find("HEADER")
    if header is None or document.find("TIME_ORDER") is None:
        raise InputError(f"{path}: not an ELAN file; {_REMEDY}")
    if header.get("TIME_UNITS", "milliseconds") != "milliseconds":
        raise InputError(f"{path}: its times are in video frames; {_REMEDY}")
    return document


def time_origin(document: Element, audio: Path, path: Path) -> int:
    """The millisecond of `audio` at which the document's time starts."""

    def likeness(media: Element) -> tuple[bool, bool, bool]:
        name = Path(unquote(media.get("MEDIA_URL", "")))
        return (
            name.name == audio.name,
            name.stem == audio.stem,
            media.get("MIME_TYPE", "").startswith("audio"),
        )

    media = max(document.iterfind("HEADER/MEDIA_DESCRIPTOR"), key=likeness, default=None)
    return 0 if media is None else _milliseconds(media.get("TIME_ORIGIN", "0"), path)


def read_tiers(path: Path, audio: Path, encoding: str = "utf-8") -> list[ElanTier]:
    """Every tier. Subdivisions without times of their own share their parent's, as ELAN shows them."""
    document = read_document(path, encoding)
    origin = time_origin(document, audio, path)
    slots = {
        slot.get("TIME_SLOT_ID"): None if value is None else (_milliseconds(value, path) + origin) / 1000
        for slot in document.iterfind("TIME_ORDER/TIME_SLOT")
        for value in [slot.get("TIME_VALUE")]
    }
    coded = {
        kind.get("LINGUISTIC_TYPE_ID")
        for kind in document.iterfind("LINGUISTIC_TYPE[@CONTROLLED_VOCABULARY_REF]")
    }
    spans = _spans(document, slots, path)
    return [
        ElanTier(
            " ".join(tier.get("TIER_ID", "").split()),
            " ".join(tier.get("PARTICIPANT", "").split()),
            " ".join(tier.get("PARENT_REF", "").split()) or None,
            tier.find("ANNOTATION/REF_ANNOTATION") is None,
            tier.get("LINGUISTIC_TYPE_REF") in coded,
            sorted(
                (*spans[one], one.findtext("ANNOTATION_VALUE", ""))
                for one in tier.iterfind("ANNOTATION/*")
                if one in spans
            ),
        )
        for tier in document.iterfind("TIER")
    ]


def speech_tiers(tiers: list[ElanTier]) -> list[tuple[str, Labels]]:
    """The tiers that hold what is said, under the names that a TextGrid would give them."""
    texts: dict[str | None, ElanTier] = {}
    for tier in reversed(tiers):
        if not tier.has_own_times and _is_text(tier):
            texts[tier.parent] = tier
    found = defaultdict(list)
    for tier in tiers:
        own = tier if _is_text(tier) else texts.get(tier.name, tier)
        if tier.parent is None and not own.is_coded and not _NO_SPEECH.search(own.name.lower()):
            found[own.participant or tier.participant or tier.name.rpartition("@")[2]].append(own)
    chosen = []
    for speaker, own_tiers in found.items():
        for tier in [one for one in own_tiers if _is_text(one)] or own_tiers:
            name = speaker
            if level := _LEVEL.fullmatch(tier.name.partition("@")[0]):
                owner = level["owner"] or ("" if speaker == tier.name else speaker)
                name = f"{owner} - {level['level']}" if owner else level["level"]
            chosen.append((name, tier.labels))
    return chosen


def _is_text(tier: ElanTier) -> bool:
    name = tier.name.lower()
    return bool(_TEXT.search(name)) and not _NO_SPEECH.search(name) and bool(tier.labels)


def _milliseconds(written: str, path: Path) -> int:
    if not re.fullmatch(r"\s*-?[0-9]{1,12}\s*", written):
        raise InputError(f"{path}: {written[:40]!r} is not a time in milliseconds; {_REMEDY}")
    return int(written)


def _spans(
    document: Element, slots: dict[str | None, float | None], path: Path
) -> dict[Element, tuple[float, float]]:
    """The start and end of each annotation."""
    spans: dict[Element, tuple[float, float]] = {}
    children: dict[str | None, dict[Element, list[Element]]] = defaultdict(dict)
    for tier in document.iterfind("TIER"):
        run: list[Element] = []
        for one in tier.iterfind("ANNOTATION/ALIGNABLE_ANNOTATION"):
            run.append(one)
            if not {one.get("TIME_SLOT_REF1"), one.get("TIME_SLOT_REF2")} <= slots.keys():
                raise InputError(f"{path}: an annotation's time slot is missing; {_REMEDY}")
            start, end = slots[run[0].get("TIME_SLOT_REF1")], slots[one.get("TIME_SLOT_REF2")]
            if start is not None and end is not None:
                spans |= _divided(run, start, end)
            if start is None or end is not None:
                run = []
        if tier.get("PARENT_REF") is None and not all(one in spans for one in tier.iterfind("ANNOTATION/*")):
            raise InputError(f"{path}: the tier {tier.get('TIER_ID', '')[:40]!r} lacks times; {_REMEDY}")
        for one in tier.iterfind("ANNOTATION/REF_ANNOTATION"):
            children[one.get("ANNOTATION_REF")].setdefault(tier, []).append(one)
    waiting = list(spans)
    while waiting:
        parent = waiting.pop()
        for siblings in children.pop(parent.get("ANNOTATION_ID"), {}).values():
            spans |= _divided(siblings, *spans[parent])
            waiting += siblings
    return spans


def _divided(parts: list[Element], start: float, end: float) -> dict[Element, tuple[float, float]]:
    edges = [round(start + (end - start) * number / len(parts), 6) for number in range(len(parts) + 1)]
    return {part: (edges[number], edges[number + 1]) for number, part in enumerate(parts)}
