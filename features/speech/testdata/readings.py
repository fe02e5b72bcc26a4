"""Checks which of Whisper's readings hear.py keeps, and after how many. Its argument is hear.py."""

import runpy
import sys

hear = runpy.run_path(sys.argv[1])


def reading(tokens, likelihood=-0.2, silent=False, finished=True, repetitive=False):
    return hear["Reading"]([0] * tokens, likelihood, silent, finished, repetitive)


loop = reading(223, finished=False, repetitive=True)
cases = {
    "a good one": ([reading(80)], 0),
    "a loop": ([loop, reading(80)], 1),
    "most left out": ([reading(9), reading(80)], 1),
    "slow speech keeps its filler words": ([reading(30), reading(28)], 0),
    "a second take": ([loop, reading(101, repetitive=True), reading(102, repetitive=True)], 1),
    "loops that end apart": ([loop, reading(150, repetitive=True), reading(120, repetitive=True), reading(60)], 3),
    "nothing but loops": ([loop, loop, reading(150, repetitive=True), loop], 2),
    "no speech": ([reading(3, -1.5, silent=True), reading(2, -1.5, silent=True)], 1),
}
for name, (readings, wanted) in cases.items():
    left = list(readings)
    kept = hear["read_well"](lambda *_, left=left: left.pop(0), "Um.", 25)
    assert kept is readings[wanted] and not left, name
