"""Finds the voice in 16 kHz sound, or has Whisper write down the words of up to 30 s. Times are in seconds."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypedDict

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_compression_ratio, get_suppressed_tokens, merge_punctuations
from faster_whisper.vad import VadOptions, get_speech_timestamps
from numpy.typing import NDArray

RATE = 16000
# SLOW_SPEECH is in tokens a second.
SLOW_SPEECH = 2
# LONGEST_HALF is the most that half a token lasts. Any more is a pause.
LONGEST_HALF = 0.25
LEAST_SOUND, LEAST_REST = 0.1, 0.8


class Word(TypedDict):
    w: str
    s: float
    e: float


def find_voice(sound: NDArray[np.float32]) -> list[list[float]]:
    options = VadOptions(threshold=0.4, min_silence_duration_ms=100, max_speech_duration_s=25, speech_pad_ms=0)
    # The detector misses a voice that was recorded faintly.
    louder = sound * np.float32(0.9 / max(0.03, float(np.abs(sound).max(initial=0))))
    return [[part["start"] / RATE, part["end"] / RATE] for part in get_speech_timestamps(louder, options)]


class Reading(NamedTuple):
    tokens: list[int]
    # likelihood is the mean logarithm of its tokens' chances.
    likelihood: float
    silent: bool
    finished: bool
    repetitive: bool


def read(model: WhisperModel, tokenizer: Tokenizer, encoded: object, prompt: str, temperature: float) -> Reading:
    start = model.get_prompt(tokenizer, tokenizer.encode(" " + prompt) if prompt else [])
    result = model.model.generate(
        encoded, [start], beam_size=1, sampling_topk=0 if temperature else 1, sampling_temperature=temperature or 1,
        suppress_tokens=get_suppressed_tokens(tokenizer, [-1]), return_scores=True, return_no_speech_prob=True,
    )[0]
    written = result.sequences_ids[0]
    tokens, likelihood = [token for token in written if token < tokenizer.eot], result.scores[0] * len(written) / (len(written) + 1)
    return Reading(
        tokens, likelihood, silent=result.no_speech_prob > 0.6 and likelihood < -1,
        finished=len(written) < model.max_length // 2, repetitive=get_compression_ratio(tokenizer.decode(tokens).strip()) > 2.4,
    )


def read_well(read_with: Callable[[str, float], Reading], prompt: str, seconds: float) -> Reading:
    """A prompt can make Whisper loop, or pass over nearly all that is said, so a doubtful reading is made again without it."""
    tried: list[Reading] = []
    for example, temperature in [(prompt, 0.0)] * bool(prompt) + [("", 0.0), ("", 0.3), ("", 0.6)]:
        reading = read_with(example, temperature)
        # People do say things again, as in a second take. A loop would not end in the same place twice.
        for earlier in tried:
            if all(r.repetitive and r.finished and r.likelihood >= -1 for r in (earlier, reading)) and abs(len(earlier.tokens) - len(reading.tokens)) <= 3:
                return earlier
        tried.append(reading)
        if (reading.silent or not reading.repetitive and reading.likelihood >= -1) and (not example or len(reading.tokens) >= SLOW_SPEECH * seconds):
            # Only the prompted one has the filler words, so the first that left out no others is the best.
            return next(r for r in tried if r is reading or not r.repetitive and r.likelihood >= -1 and len(r.tokens) >= 0.9 * len(reading.tokens))
    return max(tried[bool(prompt) :], key=lambda r: (not r.repetitive, r.finished, r.likelihood))


def time_words(model: WhisperModel, tokenizer: Tokenizer, encoded: object, tokens: list[int], seconds: float) -> list[Word]:
    """Whisper turns to a token about halfway through the one before. Their join is between that turn and the next, by their lengths."""
    path = np.array(model.model.align(encoded, tokenizer.sot_sequence, [tokens], int(seconds * model.frames_per_second))[0].alignments)
    turns = np.append(path[np.diff(path[:, 0], prepend=-1) > 0, 1] / model.tokens_per_second, seconds)
    lengths = np.array([1, *(1 + sum(map(str.isalnum, tokenizer.decode([token]))) for token in tokens), 1])
    joins = turns[:-1] + np.minimum(np.diff(turns) * lengths[:-1] / (lengths[:-1] + lengths[1:]), LONGEST_HALF)
    texts, parts = tokenizer.split_to_word_tokens(tokens)
    times = joins[np.cumsum([0, *map(len, parts)])].tolist()
    words = [{"word": text, "tokens": part, "s": start, "e": end} for text, part, start, end in zip(texts, parts, times, times[1:])]
    merge_punctuations(words, "\"'“¿¡«([{-", "\"'.。,，!！?？:：”»)]}、")
    return [Word(w=word["word"], s=word["s"], e=word["e"]) for word in words if word["word"]]


def load(folder: str, threads: int) -> Callable[[dict[str, Any], bytes], tuple[object, bytes]]:
    model = WhisperModel(folder, device="cpu", compute_type="int8", cpu_threads=threads)

    def tell_language(encoded: object, usual: str) -> str:
        if not model.model.is_multilingual:
            return "en"
        # A word or two could be in many languages, and is likeliest in the chat's.
        return str(max(model.model.detect_language(encoded)[0], key=lambda guess: guess[1] * (5 if guess[0][2:-2] == usual else 1))[0][2:-2])

    def answer(request: dict[str, Any], data: bytes) -> tuple[object, bytes]:
        sound = np.frombuffer(data, np.int16).astype(np.float32) / 32768
        if request.get("find_voice"):
            return {"voiced": find_voice(sound)}, b""
        language, start = request.get("language", ""), 0.0
        words: list[Word] = []
        # Encoding is half of the work however short the sound, so it is done again only for a rest that can hold a word.
        while (seconds := len(sound) / RATE - start) > (LEAST_REST if start else LEAST_SOUND):
            encoded = model.encode(pad_or_trim(model.feature_extractor(sound[int(start * RATE) :])[..., :-1]))
            if language not in model.supported_languages:
                language = tell_language(encoded, request.get("usual", ""))
            tokenizer = Tokenizer(model.hf_tokenizer, model.model.is_multilingual, "transcribe", language)
            reading = read_well(partial(read, model, tokenizer, encoded), request.get("prompts", {}).get(language, ""), seconds)
            found = time_words(model, tokenizer, encoded, reading.tokens, seconds) if reading.tokens and not reading.silent else []
            if not reading.finished:
                found = found[:-1]
            words += [Word(w=word["w"], s=start + word["s"], e=start + word["e"]) for word in found]
            if not found:
                break
            start += max(found[-1]["e"], LEAST_REST)
        return {"language": language, "words": words}, b""

    return answer
