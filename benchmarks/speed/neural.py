"""The shipped model beside neural peers, in one run on the same cores, from audio files to result."""

from benchmarks.speed.timing import COMMAND, Task, header, row, timed, word_errors


def side_by_side(task: Task) -> None:
    """An aligner's WER is that of its model as a recognizer, which is not part of the time."""
    peer, whisper = (task.peers, "-m", "benchmarks.speed.peers"), task.work / "whisper-tiny"
    ours, theirs = task.work / "ours.txt", task.work / "theirs.txt"
    if not whisper.exists():
        timed(*peer, "convert", whisper)
    # These fetch the peer's model, and compile the kernels and the shipped bigram.
    timed(*peer, "wav2vec2", task.small(), task.fresh("wav2vec2"))
    timed(COMMAND, "align", task.small(), "-o", task.fresh("aligned"))
    timed(COMMAND, "decode", task.small())

    header("Work", "The peer", "Its WER", "stress-asr", "Its WER", "Times as fast")
    for corpus in (task.test, task.needed("hard")):
        decoding = timed(COMMAND, "decode", corpus, "-o", ours, "--overwrite")
        comparisons = [
            ("`decode`, faster-whisper", timed(*peer, "whisper", corpus, whisper, theirs), theirs, decoding)
        ]
        if corpus == task.hard:
            their_time = timed(*peer, "wav2vec2", corpus, task.fresh("wav2vec2"))
            aligning = timed(COMMAND, "align", corpus, "-o", task.fresh("aligned"))
            comparisons.append(("`align`, wav2vec2", their_time, task.work / "wav2vec2/heard.txt", aligning))
        for work, their_time, words, our_time in comparisons:
            cells = their_time, word_errors(corpus, words), our_time, word_errors(corpus, ours)
            row(f"{work}, {corpus.name}", *cells, f"{their_time.seconds / our_time.seconds:.1f}")


def encoder(task: Task) -> None:
    print(timed(task.peers, "-m", "benchmarks.speed.encoder", task.test, cores=1).output, end="")
