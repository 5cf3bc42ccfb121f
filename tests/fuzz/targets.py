"""Every parser that this project wrote, as a function of bytes, with valid inputs to start from.

Only a result or an InputError may come out of any of them.
"""

import io
import json
import math
import tempfile
import warnings
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from asr.analysis.wer import guess_speakers
from asr.corpus import Corpus, fingerprint, read_audio, read_corpus, read_references, read_transcripts
from asr.corpus.audio.mp4 import declared_packets
from asr.corpus.saved_practice import with_saved_practice
from asr.lm import read_arpa
from asr.stress.evaluation.labels import parse_labels, parse_markings, read_rows
from lexicon import (
    Language,
    Lexicon,
    apply_condition,
    english,
    format_lexicon,
    infer_lexicon,
    load_language,
    make_condition,
    normalise,
    read_lexicon,
    tokenise,
)
from lexicon.errors import InputError, InputWarning
from lexicon.fragments import FragmentReader
from tests import interviews


@dataclass(frozen=True)
class Target:
    parse: Callable[[bytes, Path], None]
    seeds: tuple[bytes, ...]

    def survive(self, data, folder):
        with suppress(InputError), warnings.catch_warnings(action="ignore", category=InputWarning):
            self.parse(data, folder)


def _written(path, data):
    path.unlink(missing_ok=True)  # some file systems flush a file that is overwritten
    path.write_bytes(data)
    return path


def _corpus(*names):
    """A corpus with these text files, which the input fills; a form feed starts the next file."""

    def parse(data, folder):
        for recording in ("a.wav", "1-2-3.flac"):
            (folder / recording).touch()
        parts = data.split(b"\f", len(names) - 1) + [b""] * len(names)
        for name, part in zip(names, parts, strict=False):
            _written(folder / name, part)
        corpus = read_corpus(folder)
        ids = [utterance.id for utterance in corpus.utterances]
        assert ids == sorted(set(ids)) and all(ids)
        assert all(utterance.text and utterance.speaker for utterance in corpus.utterances)
        "".join(f"{u.id}{u.speaker}{u.text}" for u in corpus.utterances).encode()
        assert all(turn.text for utterance in corpus.utterances for turn in utterance.turns)
        fingerprint(corpus)

    return parse


def _transcripts(data, folder):
    assert all(read_transcripts(_written(folder / "text", data), known=["a b", "c"]))


def _spans(data, folder):
    _written(folder / "b.wav", _recording("WAV"))
    for one in read_corpus(_written(folder / "spans.csv", data)).utterances:
        assert one.end is None or not math.isnan(one.end - one.start)


def _references(data, folder):
    texts, speakers = read_references(path := _written(folder / "references.csv", data))
    assert all(speakers.values())
    assert guess_speakers(texts).keys() <= texts.keys()
    read_transcripts(path)


def _labels(data, folder):
    rows = read_rows(_written(folder / "labels.csv", data))
    assert len((parse_markings if "listener" in rows[0].cells else parse_labels)(rows)) == len(rows)


def _audio(data, folder):
    samples = read_audio(_written(folder / "audio", data), 8000)
    assert samples.ndim == 1 and len(samples) and np.isfinite(samples).all()


def _mp4(data, folder):
    assert declared_packets(data) >= 0


def _saved_practice(data, folder):
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        corpus = with_saved_practice(Corpus(()), {"ann": _written(folder / "ann.zip", data)}, Path(scratch))
        assert corpus.utterances or corpus.failures
        assert all(one.audio.is_relative_to(scratch) for one in corpus.utterances)


def _archive():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.comment = b"stress-asr practice 1"
        archive.writestr(zipfile.ZipInfo("a.wav"), "")
        archive.writestr(zipfile.ZipInfo("manifest.jsonl"), '{"audio": "a.wav", "text": "x"}')
    return file.getvalue()


def _dictionary(code):
    def parse(data, folder):
        lexicon = read_lexicon(_written(folder / "dictionary", data), load_language(code))
        assert all(all(variants) for variants in lexicon.entries.values())
        apply_condition(lexicon, make_condition("placebo", lexicon))
        format_lexicon(apply_condition(lexicon, make_condition("stress2", lexicon), swap=True))

    return parse


def _new_language(data, folder):
    vowels = ("9", "2") if b"9" in data else ()
    lexicon = infer_lexicon(_written(folder / "dictionary", data), "xx", vowels=vowels)
    assert Language.from_json(lexicon.language.to_json()) == lexicon.language
    apply_condition(lexicon, make_condition("stress0", lexicon))
    with suppress(InputError):
        apply_condition(lexicon, make_condition("stress1", lexicon))


def _language_file(data, folder):
    normalise("ta{ˈta} 21st 1996 $1.50 3:05", load_language(_written(folder / "language.toml", data)))


def _arpa(data, folder):
    bigram = read_arpa(_written(folder / "model.arpa", data))
    assert len(bigram.offsets) == len(bigram.words) + 1
    assert not np.isnan(np.concatenate([bigram.unigram, bigram.backoff, bigram.log_probs])).any()


@cache
def _lexicon(code):
    return english() if code == "en" else Lexicon(load_language(code), {})


def _tokeniser(code):
    def parse(data, folder):
        text = data.decode(errors="replace")
        assert all(word.split() == [word] for word in normalise(text, _lexicon(code).language))
        assert all(token.text for token in tokenise(text, _lexicon(code)))

    return parse


def _talk(data, folder):
    tokens = tokenise(data.decode(errors="replace"), english())
    for index in (index for index, token in enumerate(tokens) if token.fragment):
        assert all(_fragment_reader().readings(tokens, index))


@cache
def _fragment_reader():
    return FragmentReader(english())


@cache
def _recording(format, channels=1):
    file = io.BytesIO()
    soundfile.write(file, np.outer(np.sin(np.arange(480) / 3), [0.5] * channels), 8000, format=format)
    return file.getvalue()


def _texts(*texts):
    return tuple(text.encode() for text in texts)


_PRAAT = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
_SHORT_GRID = _PRAAT + '0\n2\n<exists>\n2\n"IntervalTier"\n"Ann"\n0\n2\n2\n0\n1\n"a ""b"""\n1\n2\n"c"\n'
_SHORT_GRID += '"TextTier"\n"bell"\n0\n2\n1\n1\n"x"\n'
_LONG_GRID = _PRAAT + "xmin = 0\nxmax = 2\ntiers? <exists>\nsize = 1\nitem []:\nitem [1]:\n"
_LONG_GRID += 'class = "IntervalTier"\nname = "Ann - words"\nxmin = 0\nxmax = 2\nintervals: size = 1\n'
_LONG_GRID += 'intervals [1]:\nxmin = 1e-05\nxmax = 2\ntext = "é"\n'
_CHRONOLOGICAL_GRID = '"Praat chronological TextGrid text file"\n0 2 ! Time domain.\n1\n'
_CHRONOLOGICAL_GRID += '"IntervalTier" "Ann" 0 2\n\n! Ann:\n1 0 2\n"a"\n'
_ENTRY = {"audio": {"path": "a.wav"}, "text": "é", "speaker": 1, "offset": 0.5, "duration": 1}
_ARPA = "\\data\\\nngram 1=3\nngram 2=2\n\n\\1-grams:\n-99\t<s>\t-0.3\n-0.3\t</s>\n-0.3\ta\t-0.1\n\n"
_ARPA += "\\2-grams:\n-0.1\t<s> a\n-0.2\ta </s>\n\n\\end\\\n"

_TALK = [("Ann", 0, 1.5, "é [one] (0.5)"), ("Speaker 2", 1, 2, "[two] /RD-NAME-1/ ((x)) st- +b")]
_CHILD = '<TIER TIER_ID="tx" PARENT_REF="Ann"><ANNOTATION><REF_ANNOTATION ANNOTATION_REF="a1">'
_CHILD += "<ANNOTATION_VALUE>x</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER><LINGUISTIC_TYPE "

TARGETS = {
    "elan": Target(_corpus("a.eaf"), _texts(interviews.elan(_TALK).replace("<LINGUISTIC_TYPE ", _CHILD))),
    "subtitles": Target(
        _corpus("a.vtt"),
        _texts(
            interviews.srt(_TALK), interviews.vtt(_TALK) + "NOTE a\n\nb\n0:03 --> 0:04\n<i>c<0:03.5>&amp;"
        ),
    ),
    "turn-table": Target(
        _corpus("a.tsv"),
        _texts(interviews.fave(_TALK), interviews.coraal(_TALK), 'start;end;text\n0:01;2,5;"a"\n'),
    ),
    "whisper": Target(
        _corpus("a.json"),
        _texts(interviews.whisper(_TALK), '{"chunks": [{"timestamp": [0, null], "text": "a"}]}'),
    ),
    "typed": Target(
        _corpus("a.txt"),
        _texts(interviews.stamped(_TALK), "Date: x\nAnn  0:05\na #00:00:06-1#\nBob (0:07): b\nAnn: c\n"),
    ),
    "talk": Target(
        _talk, _texts("st- strong w-w-what (laughs) ((coughs)) (0.5) @@ go:ing ummm °so° .hh (a b)")
    ),
    "kaldi": Target(
        _corpus("wav.scp", "text", "utt2spk", "segments"),
        _texts("r a.wav\ns flac -cds '1-2-3.flac' |\n\fu one\nv two\n\fu ann\n\fu r 0 1.5\nv s 1 -1\n"),
    ),
    "sphinx": Target(
        _corpus("db.fileids", "db.transcription"), _texts("a\n1-2-3\n\f<s> A(2) ++UM++ </s> (1-2-3)\nB (a)\n")
    ),
    "spans": Target(
        _spans,
        _texts(
            "wav,wrd,duration,start,stop\nb,x,0.01,80,160\n",
            "audio;text;start_ms;end sample\nb.wav;x;0,5;400\n",
            '{"audio": "b.wav", "text": "x", "duration": 0.02}',
        ),
    ),
    "references": Target(
        _references, _texts('Set\nid,ref,hyp,spk\nu,"a, b",a,Ann\n', '{"path": "a.wav", "text": "a"}\n')
    ),
    "labels": Target(
        _labels,
        _texts(
            "utterance,index,label,pattern\na,0,fail,PN\n", "listener;group;reference;pattern\nl;A;PN|NP;?\n"
        ),
    ),
    "librispeech": Target(_corpus("1-2.trans.txt", "a.lab"), _texts("1-2-3 ONE TWO\n1-2-4 X\n\fone")),
    "textgrid": Target(
        _corpus("a.TextGrid"),
        (*_texts(_SHORT_GRID, _LONG_GRID, _CHRONOLOGICAL_GRID), _LONG_GRID.encode("utf-16")),
    ),
    "table": Target(
        _corpus("metadata.csv"),
        _texts(
            'Title\naudio,text,speaker,start,end\na.wav,"one, ""two""",ann,0,1\na.wav,x,bob,1,2\n',
            "client_id\tpath\tsentence\n9f\ta.wav\tone\n",
        ),
    ),
    "metadata": Target(
        _corpus("metadata.csv"),
        _texts(
            "a|1|one\n1-2-3|ann|two words\n",
            'Title,\na,Yes, please\n1-2-3,"two ""words"""\n',
            "one two three\ta\tone two three\tok\nfour\t1-2-3\tfour five\tok\n",
        ),
    ),
    "saved-practice": Target(_saved_practice, (_archive(),)),
    "mp4": Target(_mp4, (b"\0\0\0\x0cmdatstsz\0\0\0\x20moovelst\0\0\0\0\0\0\0\2trun\0\0\0\0\0\0\0\3",)),
    "jsonl": Target(_corpus("manifest.jsonl"), _texts(json.dumps(_ENTRY) + "\n", json.dumps([_ENTRY]))),
    "transcripts": Target(
        _transcripts, _texts("a b one\nc two\n", "a b\tone\n", "<s> one </s> (u-1 -5)\n(u-2)\n")
    ),
    "audio": Target(_audio, (_recording("WAV", 2), *map(_recording, ("NIST", "FLAC", "AIFF")))),
    "audio-headers": Target(
        _audio,
        (
            *map(_recording, ("RF64", "W64", "CAF", "AU")),
            _recording("FLAC")[:22] + bytes(4) + _recording("FLAC")[26:],
            b"ID3\3\0\0\0\0\0\2\0\0" + _recording("MP3"),
        ),
    ),
    "english-dictionary": Target(
        _dictionary("en"),
        _texts(
            ";;; note\nRECORD  R EH1 K ER0 D\nRECORD(2) R IH0 K AO1 R D # verb\nthe\t0.9\tDH AH0\n",
            "about\t/əˈbaʊt/\n",
            'word,phones\n"a b",EY1 B\n',
            "sep=;\nipa;pos;word\nç ɪ ə;n;here\nb a ɪ̯ t n̩;v;biting\n",
            "record,R EH1 K ER0 D,R IH0 K AO1 R D,v\n",
            "at,AE1,T\n",
            "1\\record\\10\\1\\1\\P\\'rE-k$d\\[CV][CVVC]\\[rE][kO:d]\n",
        ),
    ),
    "dutch-dictionary": Target(
        _dictionary("nl"),
        _texts(
            "kanon\t/kaˈnɔn/, /ˈkaːnɔn/\nde\t/də/\n", "1\\kanon\\10\\1\\ka-'nOn\\[CVV][CVC]\\[ka:][nOn]\n"
        ),
    ),
    "new-language": Target(
        _new_language,
        _texts("Zeit\t/t͡saɪ̯t/, /ˈt͡saɪtn̩/\n", "katze\tkʰ a ts ə\n", "oeuf 0.5 9 f\neux 0.9 2\n"),
    ),
    "language-file": Target(
        _language_file,
        _texts(
            'code="x"\nvowels=["a"]\nconsonants=["t"]\nonsets=["t"]\n[ipa]\nb="t"\n[numbers]\nnum2words="en"\n'
        ),
    ),
    "arpa": Target(_arpa, _texts(_ARPA)),
    "english-text": Target(
        _tokeniser("en"),
        _texts("Dr. Ash’s iron-grey [noise] 21st, 1996: $3.50 10:30 1,000 7% record/NP word{W ER1 D}"),
    ),
    "dutch-text": Target(_tokeniser("nl"), _texts("'s Avonds 2e, 1.000,50 € bijv. zo'n 1996 één ĳs 12:05")),
}
