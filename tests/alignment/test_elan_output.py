"""ELAN output against the rules that the EAF 3.0 schema sets for the elements that we write."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from asr.corpus import Utterance
from asr.export.elan import format_elan
from asr.export.recordings import AlignedUtterance, Recording
from tests import interviews

TEXT, ID, BOOLEAN = r"(?s).*", r"[A-Za-z_][\w.-]*", "true|false"
URI = r"(?:[^%\s]|%[0-9A-F]{2})*"
DATE = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:Z|[+-]\d\d:\d\d)?"
XSI_LOCATION = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"

# Each element's children in order, its required attributes, and its optional ones.
RULES = {
    "ANNOTATION_DOCUMENT": (
        "(LICENSE )*HEADER TIME_ORDER (TIER )*(LINGUISTIC_TYPE )*(LOCALE )*(CONSTRAINT )*",
        {"DATE": DATE, "AUTHOR": TEXT, "VERSION": TEXT},
        {"FORMAT": TEXT, XSI_LOCATION: URI},
    ),
    "LICENSE": ("", {}, {}),
    "HEADER": ("(MEDIA_DESCRIPTOR )*(PROPERTY )*", {}, {"MEDIA_FILE": TEXT, "TIME_UNITS": "milliseconds"}),
    "MEDIA_DESCRIPTOR": (
        "",
        {"MEDIA_URL": URI, "MIME_TYPE": TEXT},
        {"RELATIVE_MEDIA_URL": URI, "TIME_ORIGIN": r"-?\d+"},
    ),
    "PROPERTY": ("", {}, {"NAME": TEXT}),
    "TIME_ORDER": ("(TIME_SLOT )*", {}, {}),
    "TIME_SLOT": ("", {"TIME_SLOT_ID": ID}, {"TIME_VALUE": r"\d{1,9}"}),
    "TIER": ("(ANNOTATION )*", {"TIER_ID": TEXT, "LINGUISTIC_TYPE_REF": TEXT}, {"PARTICIPANT": TEXT}),
    "ANNOTATION": ("ALIGNABLE_ANNOTATION ", {}, {}),
    "ALIGNABLE_ANNOTATION": (
        "ANNOTATION_VALUE ",
        {"ANNOTATION_ID": ID, "TIME_SLOT_REF1": ID, "TIME_SLOT_REF2": ID},
        {},
    ),
    "ANNOTATION_VALUE": ("", {}, {}),
    "LINGUISTIC_TYPE": (
        "",
        {"LINGUISTIC_TYPE_ID": TEXT},
        {"TIME_ALIGNABLE": BOOLEAN, "GRAPHIC_REFERENCES": BOOLEAN},
    ),
    "LOCALE": ("", {"LANGUAGE_CODE": ID}, {}),
    "CONSTRAINT": ("", {"STEREOTYPE": ID}, {}),
}
# Attributes whose values are unique together, and those that must name one of the values.
KEYS = {
    ("TIME_SLOT_ID", "ANNOTATION_ID"): (),
    ("TIME_SLOT_ID",): ("TIME_SLOT_REF1", "TIME_SLOT_REF2"),
    ("LINGUISTIC_TYPE_ID",): ("LINGUISTIC_TYPE_REF",),
    ("TIER_ID",): (),
}


def check(text):
    document = ElementTree.fromstring(text)
    for element in document.iter():
        children, required, optional = RULES[element.tag]
        assert re.fullmatch(children, "".join(f"{child.tag} " for child in element))
        assert required.keys() <= element.attrib.keys() <= (required | optional).keys()
        assert all(re.fullmatch((required | optional)[key], value) for key, value in element.items())

    def values(keys):
        return [value for element in document.iter() for key, value in element.items() if key in keys]

    for keys, references in KEYS.items():
        assert len(values(keys)) == len(set(values(keys)))
        assert set(values(references)) <= set(values(keys))


TURNS = [("Ann", 0, 1, "one"), ("Ann - words", 0.5, 2, 'say "<hi>" & go')]
ELAN = interviews.elan(TURNS)
TIER = '"IntervalTier" "twice" 0 9 1 0 9 "a\x01"\n'
SOURCES = {
    "none": None,
    "plain.eaf": ELAN,
    "late.eaf": ELAN.replace("MIME_TYPE=", 'TIME_ORIGIN="700" MIME_TYPE='),
    "full.eaf": ELAN.replace("<HEADER", "<LICENSE>CC0</LICENSE><HEADER").replace(
        "</ANNOTATION_DOCUMENT>",
        '<LOCALE LANGUAGE_CODE="en"/><CONSTRAINT STEREOTYPE="Included_In"/></ANNOTATION_DOCUMENT>',
    ),
    "repeated.TextGrid": f'File type = "ooTextFile"\nObject class = "TextGrid"\n0 9 <exists> 3\n{TIER * 2}'
    '"TextTier" "bell" 0 9 2 1 "x" 1.001 "y"\n',
}


@pytest.fixture(scope="module")
def recording(aligner, synthetic, tmp_path_factory):
    audio = synthetic[0].save(tmp_path_factory.mktemp("elan") / "100% é & co.wav", "")
    text = f"{synthetic[0].text} zibzab"
    utterance = Utterance("talk", audio, 'Ann "<A>"', text)
    return Recording("talk", 9.0, (AlignedUtterance(utterance, aligner.align(audio, text)),))


@pytest.mark.parametrize("name", SOURCES)
def test_output_follows_the_schema_also_when_it_is_aligned_again(recording, name, tmp_path):
    source = SOURCES[name] and tmp_path / name
    if source:
        source.write_text(SOURCES[name], encoding="utf-8")
    first = tmp_path / "first.eaf"
    first.write_text(text := format_elan(recording, first, source), encoding="utf-8")
    assert "zibzab" in text
    check(text)
    check(format_elan(recording, tmp_path / "out/second.eaf", first))


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ('TIME_VALUE="', 'TIME_VALUE="-'),
        ('TIME_SLOT_REF1="', 'TIME_SLOT_REF1="x'),
        ('ANNOTATION_ID="a2"', 'ANNOTATION_ID="a1"'),
        (' AUTHOR=""', ""),
        ("<TIER ", '<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="x"/><TIER '),
    ],
)
def test_the_rules_catch_a_broken_file(recording, right, wrong):
    with pytest.raises(AssertionError):
        check(format_elan(recording, Path("talk.eaf")).replace(right, wrong, 1))
