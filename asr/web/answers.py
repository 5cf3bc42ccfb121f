"""Each endpoint's work: from a form to JSON text or sound, through the Python API."""

import io
import json
from dataclasses import asdict
from pathlib import Path

import soundfile

from asr.alignment import Aligner
from asr.bundled import DATA
from asr.corpus import Utterance, audio_info, read_audio, read_corpus
from asr.corpus.audio.speech import read_utterance
from asr.export.formats import format_json
from asr.export.recordings import AlignedUtterance, Recording
from asr.stress.assessor import Assessor
from asr.stress.criteria import DEFAULT_CRITERION, readings
from asr.web.choices import is_predictable, stress_choices
from asr.web.forms import Form
from asr.web.limits import Limits
from lexicon import InputError, spoken_words


class Answers:
    """Several threads may use one at the same time. Unusable audio or text raises InputError."""

    def __init__(self, assessor: Assessor, limits: Limits) -> None:
        self._assessor, self._limits = assessor, limits
        # The assessor's own aligner leaves every vowel open, which `stress-asr align` does not.
        self._aligner = Aligner(assessor.aligner.model, assessor.aligner.lexicon)
        self._rate = assessor.aligner.model.front_end.rate

    def check(self, form: Form) -> None:
        """The checks that take almost no time, so that a refusal need not wait its turn."""
        limits = self._limits
        if len(spoken_words(form.text, self._aligner.lexicon)) > limits.text_words:
            raise InputError(f"text: over the limit of {limits.text_words} spoken words; shorten it")
        if not form.audio:
            return
        info = audio_info(form.audio, limits.audio_seconds)
        if info.duration > limits.audio_seconds:
            raise InputError(f"audio: longer than the limit of {limits.audio_seconds:g} s; send a part of it")
        if info.frames * info.channels > limits.audio_samples:
            raise InputError(f"audio: over the limit of {limits.audio_samples:,} samples; send 16 kHz mono")

    def check_prompt(self, text: str) -> None:
        """Refuse a sentence that the page could not assess."""
        if len(text) > self._limits.text_characters:
            raise InputError(f"over the limit of {self._limits.text_characters:,} characters; split the line")
        self.check(Form(text, DEFAULT_CRITERION, b"", ""))
        if not self._assessor.expected(text):
            raise InputError("has no words; remove the line")

    def assess(self, form: Form) -> str:
        """What `stress-asr assess --json` prints."""
        samples = read_audio(form.audio, self._rate)
        assessment = self._assessor.assess(
            samples, form.text, rate=self._rate, criterion=form.criterion, id=form.id
        )
        return json.dumps(assessment.to_json())

    def align(self, form: Form) -> str:
        """What `stress-asr align --format json` writes."""
        samples = read_audio(form.audio, self._rate)
        alignment = self._aligner.align(samples, form.text, rate=self._rate)
        turn = AlignedUtterance(Utterance(form.id, Path(form.id), form.id, form.text), alignment)
        return format_json(Recording(form.id, alignment.end, (turn,)))

    def expected(self, form: Form) -> str:
        """The stress that a text asks for."""
        aligner = self._assessor.aligner
        words = [
            asdict(word)
            | {
                "readings": readings(word.patterns, len(word.spelling)),
                "choices": [asdict(choice) for choice in stress_choices(token, word, aligner.lexicon)],
                "predictable": is_predictable(token, word, aligner.lexicon),
            }
            for token, word in zip(aligner.tokens(form.text), self._assessor.expected(form.text), strict=True)
        ]
        return json.dumps({"words": words})

    def decode(self, form: Form) -> bytes:
        """The audio as a WAV file of the samples that would be assessed."""
        wav = io.BytesIO()
        soundfile.write(wav, read_audio(form.audio, self._rate), self._rate, format="WAV", subtype="FLOAT")
        return wav.getvalue()

    def warm_up(self) -> None:
        """Compile the kernels and load the tables that a first request would wait for."""
        utterance = read_corpus(DATA / "demo/test").utterances[0]
        # Not the model's rate, so that the resampler is loaded too.
        rate, wav = 22050, io.BytesIO()
        samples = read_utterance(utterance, rate)
        soundfile.write(wav, samples, rate, format="WAV")
        # A wrong text takes the wider searches, and this one has a number and a word to guess.
        for text in (utterance.text or "", "21 zorblaxian photographers"):
            form = Form(text, DEFAULT_CRITERION, wav.getvalue(), "")
            for answer in (self.assess, self.align, self.expected):
                answer(form)
