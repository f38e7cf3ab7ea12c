"""The inputs of the projects. Each function gives one for training, or another for timing."""

import functools
import random
from pathlib import Path

from support.cache import cached_folder, digest
from support.debian_sources import upstream_tree

ROWS = 2000
MARKDOWN_BYTES = 1 << 20


def saved(text: str) -> Path:
    def fill(folder: Path) -> None:
        (folder / "input").write_text(text)

    return cached_folder("pgo-input", digest(text), fill) / "input"


@functools.cache
def statements(script: Path, repeats: int) -> str:
    """One to a line. The script's comments open the part that is run once, and the other."""
    _, once, repeated = (
        part.partition("\n")[2].replace("\n\t", " ") for part in script.read_text().split("-- ")
    )
    draw = functools.partial(random.Random(1).randint, 1, ROWS)
    return once + "".join(repeated.format(a=draw(), b=draw()) for _ in range(repeats))


# A web shop's cache, and a game's scores and queues.
SHOP_COMMANDS = """SET page:{a} body-of-page-{b} EX 3600|GET page:{b}|INCR visits:{a}
HSET cart:{a} item{c} {b}|HGET cart:{b} item{c}|SADD seen:{c} {a}|LPUSH recent:{a} {b}
LTRIM recent:{a} 0 9|ZADD bestsellers {b} item{a}|EXISTS cart:{b}|DEL page:{c}"""
GAME_COMMANDS = """ZINCRBY scores:{c} {b} player{a}|ZRANK scores:{c} player{b}|RPUSH queue:{c} {a}
HINCRBY player:{a} gold {c}|MGET name:{a} name:{b}|SETNX name:{a} hero{b}|LPOP queue:{c}
SISMEMBER online player{b}|SADD online player{a}|ZREVRANGE scores:{c} 0 2|HGETALL player:{b}"""


def redis_commands(is_training: bool, repeats: int) -> str:
    """In the protocol that client libraries speak."""
    commands = (SHOP_COMMANDS if is_training else GAME_COMMANDS).replace("\n", "|").split("|")
    draw = functools.partial(random.Random(1).randint, 1)
    parts = []
    for _ in range(repeats):
        numbers = {"a": draw(ROWS), "b": draw(ROWS), "c": draw(20)}
        for command in commands:
            words = command.format(**numbers).split()
            parts += [f"*{len(words)}\r\n", *(f"${len(word)}\r\n{word}\r\n" for word in words)]
    return "".join(parts)


DEPLOYMENT = """- name: service-{a}
  # Set by the operators.
  replicas: {c}
  image: "registry/service:{b}"
  ports:
    - port: {a}
      protocol: TCP
  labels: {{tier: back end, shard: {c}}}
"""
INVOICE = """invoice {number}:
  customer: &customer{number} {{id: {a}, name: 'Shop no. {b}'}}
  ship to: *customer{number}
  lines: [[{a}, {c}, 19.99], [{b}, 1, 4.5]]
  remark: >
    Leave the parcel at door {c},
    and ring twice.
"""


def yaml_document(is_training: bool, entries: int) -> str:
    entry = DEPLOYMENT if is_training else INVOICE
    draw = functools.partial(random.Random(1).randint, 1)
    return "".join(
        entry.format(number=number, a=draw(ROWS), b=draw(ROWS), c=draw(20))
        for number in range(entries)
    )


def markdown_document(is_training: bool) -> str:
    """The documentation of other projects, repeated."""
    packages = ["sqlite3"] if is_training else ["redis", "yaml-cpp"]
    pages = [page for package in packages for page in sorted(upstream_tree(package).rglob("*.md"))]
    text = "\n\n".join(page.read_text(errors="replace") for page in pages)
    return (text * (MARKDOWN_BYTES // len(text) + 1))[:MARKDOWN_BYTES]
