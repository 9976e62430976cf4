"""How long it takes to look 1,000 values up in a source of 1 MB, in reads of that source.

A read is one pass that folds the case and finds the span of each word. Half of the values are in the source.
"""

import json
import random
import re
import time

import unfence

SIZE = 1_000_000


def seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def reads(words, separator, length):
    count = SIZE * len(words) // len(separator.join(words).encode())
    row = random.choices(words, k=count)
    source = separator.join(row)
    present = [row[at : at + length] for at in random.sample(range(count - length), 500)]
    absent = [random.choices(words, k=length) for _ in range(490)]
    reply = json.dumps([*map(separator.join, present + absent), *range(10)])
    read = seconds(lambda: [word.span() for word in re.finditer(r"[a-z0-9]+|\S", source.casefold())])
    return seconds(lambda: unfence.try_parse(reply, source=source)) / read


def main():
    random.seed(1)
    unfence.try_parse("[1]", source="1")
    latin = ["".join(random.choices("abcdefghijklmnop", k=random.randint(2, 9))) for _ in range(20_000)]
    sources = {
        "words": (latin, " ", 3),
        "Chinese characters": ([chr(code) for code in range(0x4E00, 0x5A00)], "", 3),
        "numbers": ([str(number) for number in range(100_000)], ", ", 3),
        "two words only": (["a", "b"] * 50, " ", 30),
    }
    for name, source in sources.items():
        print(f"{name}: {reads(*source):.1f} reads")


if __name__ == "__main__":
    main()
