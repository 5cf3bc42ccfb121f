"""Makes clean speech sound as it does in real recordings: rooms, noise, other talkers and poor channels.

Everything takes and returns mono float32 samples at 16 kHz, and moves no sound in time.
"""

import io
from collections.abc import Sequence

import numpy as np
import soundfile
import soxr

from asr.kernels.arrays import Floats

RATE = 16000

# How often each kind of damage is done. They are drawn independently.
_SHARES = {
    "room": 0.7,
    "talkers": 0.35,
    "noise": 0.5,
    "microphone": 0.6,
    "gate": 0.05,
    "clipping": 0.05,
    "telephone": 0.08,
    "codec": 0.06,
}
# Rooms as (lowest, highest) reverberation time in seconds, and direct sound over echoes in decibels.
_ANY_ROOM = ((0.2, 1.6), (-16, 12))
_DISTANT_MICROPHONE = ((0.6, 1.8), (-20, -4))
_DISTANT_SHARE = 0.45
"""Of the rooms. These are the hardest to hear through, and drawing from any room seldom gives one."""
_RESPONSE_SAMPLES = 12_000
_BAND_CENTRES = (125, 500, 2000, 4000, 8000)


def degrade(
    samples: Floats, random: np.random.Generator, talkers: Sequence[Floats], noises: Sequence[Floats] = ()
) -> Floats:
    """The speech under conditions drawn at random. `talkers` and `noises` are recordings to mix in."""
    done = {kind for kind, share in _SHARES.items() if random.random() < share}
    if "room" in done:
        samples = filtered(samples, room_response(random))
    if "talkers" in done and talkers:
        count = random.integers(1, 9)
        others = sum(_excerpt(talkers, len(samples), random) for _ in range(count))
        # A lone competitor must stay clearly the quieter one, or the label would be ambiguous.
        samples = _mixed(samples, others, random.uniform(4 if count > 2 else 11, 22))
    if "noise" in done:
        is_recorded = noises and random.random() < 0.6
        noise = _excerpt(noises, len(samples), random) if is_recorded else _steady_noise(len(samples), random)
        samples = _mixed(samples, noise, random.uniform(3, 35))
    if "microphone" in done:
        samples = filtered(samples, _microphone(random), 128)
    if "gate" in done:
        energy = np.convolve(samples**2, np.hanning(401).astype(np.float32))[200:-200] + 1e-20
        samples = samples * energy / (energy + energy.mean() * 10 ** -random.uniform(1.8, 3.5))
    samples = (samples * (0.9 / max(np.abs(samples).max(), 1e-9))).astype(np.float32)
    if "clipping" in done:
        samples = np.clip(samples * random.uniform(1.5, 6), -0.9, 0.9)
    if "telephone" in done:
        narrow = _recoded(
            soxr.resample(samples, RATE, 8000), 8000, "WAV", "ULAW" if random.random() < 0.5 else "GSM610"
        )
        return np.resize(soxr.resample(narrow, 8000, RATE), len(samples))
    if "codec" in done:
        return _recoded(
            samples, RATE, "OGG", "OPUS" if random.random() < 0.7 else "VORBIS", random.uniform(0.93, 1)
        )
    return samples


def at_speed(samples: Floats, speed: float) -> Floats:
    """Played `speed` times as fast, which also gives a higher voice from a shorter vocal tract."""
    return soxr.resample(samples, RATE * speed, RATE, "LQ")


def room_response(random: np.random.Generator) -> Floats:
    """The direct sound at sample 0, then echoes that grow denser and die away, high frequencies first."""
    reverberation, direct = _DISTANT_MICROPHONE if random.random() < _DISTANT_SHARE else _ANY_ROOM
    reverberation_seconds = np.exp(random.uniform(*np.log(reverberation)))
    times = np.arange(_RESPONSE_SAMPLES, dtype=np.float32) / RATE
    density = np.minimum((times / random.uniform(0.01, 0.08)) ** 2 + 0.01, 1)
    echoes = random.standard_normal(len(times)) * (random.random(len(times)) < density) / np.sqrt(density)
    spectrum, hertz = np.fft.rfft(echoes.astype(np.float32)), np.fft.rfftfreq(len(times), 1 / RATE)
    seconds = reverberation_seconds * np.cumprod(random.uniform(0.65, 1.15, len(_BAND_CENTRES)))
    response = np.zeros_like(times)
    for band, own in zip(np.eye(len(seconds)), seconds.tolist(), strict=True):
        weights = np.interp(hertz, _BAND_CENTRES, band).astype(np.float32)
        response += np.fft.irfft(spectrum * weights, len(times)) * np.exp(times * (-6.9 / own))
    response[: random.integers(8, 160)] = 0
    response *= 10 ** (-random.uniform(*direct) / 20) / np.linalg.norm(response)
    response[0] = 1
    return response.astype(np.float32)


def filtered(samples: Floats, response: Floats, delay: int = 0) -> Floats:
    """Convolved with `response`, whose own `delay` in samples is taken out."""
    from scipy import fft

    size = fft.next_fast_len(len(samples) + len(response), real=True)
    return fft.irfft(fft.rfft(samples, size) * fft.rfft(response, size), size)[delay : delay + len(samples)]


def _microphone(random: np.random.Generator) -> Floats:
    """An uneven frequency response that loses some bass, and at times treble, with a delay of 128 samples."""
    hertz = np.linspace(1, RATE / 2, 129)
    decibels = np.interp(np.sqrt(hertz), np.linspace(0, np.sqrt(RATE / 2), 9), random.normal(0, 4, 9))
    gains = 10 ** (decibels / 20) / np.sqrt(1 + (random.uniform(20, 350) / hertz) ** 4)
    if random.random() < 0.25:
        gains /= np.sqrt(1 + (hertz / random.uniform(3000, 7000)) ** random.choice([6, 40]))
    return (np.roll(np.fft.irfft(gains), 128) * np.hanning(257)[:256]).astype(np.float32)


def _steady_noise(length: int, random: np.random.Generator) -> Floats:
    """Between white and brown, and at times with mains hum."""
    shape = np.linspace(0.02, 1, 129) ** -random.uniform(0, 1.2)
    colour = (np.roll(np.fft.irfft(shape), 128) * np.hanning(257)[:256]).astype(np.float32)
    noise = filtered(random.standard_normal(length, np.float32), colour, 128)
    if random.random() < 0.15:
        hum = np.sin(2 * np.pi * random.choice([50, 60, 100, 120]) / RATE * np.arange(length))
        noise += 3 * noise.std() * hum ** random.choice([1, 3, 9])
    return noise


def _excerpt(recordings: Sequence[Floats], length: int, random: np.random.Generator) -> Floats:
    recording = recordings[int(random.integers(len(recordings)))]
    excerpt = np.resize(np.roll(recording, random.integers(len(recording))), length).astype(np.float32)
    return excerpt / max(float(excerpt.std()), 1e-6)


def _mixed(speech: Floats, other: Floats | int, decibels: float) -> Floats:
    return speech + other * np.float32(speech.std() / max(np.std(other), 1e-6) * 10 ** (-decibels / 20))


def _recoded(
    samples: Floats, rate: int, container: str, codec: str, compression: float | None = None
) -> Floats:
    file = io.BytesIO()
    soundfile.write(file, samples.clip(-1, 1), rate, codec, format=container, compression_level=compression)
    file.seek(0)
    return np.resize(soundfile.read(file, len(samples), dtype="float32")[0], len(samples))
