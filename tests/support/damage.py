"""Ways to damage a bytearray, and the limits under which hwpgo must cope with it."""

import os

ROUNDS = int(os.environ.get("HWPGO_DAMAGE_ROUNDS", 18))
# The kernel enforces these with a failed allocation and a signal.
CAPPED = ("prlimit", f"--as={2 << 30}", "--cpu=20")


def pick_offset(contents, chance):
    """Headers and tables are at the ends."""
    distance = chance.randrange(min(len(contents), chance.choice([128, 1024, len(contents)])))
    return distance if chance.random() < 0.75 else len(contents) - 1 - distance


def flip_bits(contents, chance):
    for _ in range(chance.choice([1, 4, 30])):
        contents[pick_offset(contents, chance)] ^= 1 << chance.randrange(8)


def write_extreme_number(contents, chance):
    size = chance.choice([2, 4, 8])
    offset = pick_offset(contents, chance) // size * size
    largest = 256**size - 1
    number = chance.choice([0, largest, largest - 7, largest // 2, largest >> size, 3 << 29])
    contents[offset:offset + size] = (number & largest).to_bytes(size, "little")


def misplace_a_block(contents, chance):
    source, target = pick_offset(contents, chance), pick_offset(contents, chance)
    size = chance.randrange(512)
    contents[target:target + size] = contents[source:source + size]


def truncate(contents, chance):
    del contents[chance.randrange(len(contents)):]
