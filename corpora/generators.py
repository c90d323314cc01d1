"""Seeded files of the kinds that people compress. Each generator takes a size in bytes and a seed.

Text is cut at the size. A database or an archive has to stay whole, so it comes out near the size.
"""

import io
import json
import random
import sqlite3
import tarfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import wraps
from itertools import accumulate, count, islice

import numpy as np

Generator = Callable[[int, int], bytes]

_LATIN = [c + v + e for c in "bcdfghlmnprstvw" for v in "aeiou" for e in ("", "", "n", "r", "s", "t")]
_CYRILLIC = [c + v for c in "бвгдзклмнпрстчш" for v in "аеиоуыя"]
_DEVANAGARI = [c + v for c in "कगचजतदनपबमयरलवसह" for v in ("", "ा", "ि", "ी", "ु", "े", "ो")]
_HAN = [chr(code) for code in range(0x4E00, 0x9FA0, 9)]
_START = datetime(2024, 3, 1, tzinfo=UTC)


class _Zipf:
    """Draws values with a chance inversely proportional to their rank."""

    def __init__(self, rng: random.Random, values: list[str]) -> None:
        self._rng, self._values = rng, values
        self._cumulative = list(accumulate(1 / rank for rank in range(1, len(values) + 1)))

    def draw(self) -> str:
        return self._rng.choices(self._values, cum_weights=self._cumulative)[0]


class _Language:
    """Made-up words with Zipf frequencies, each of which favours a few successors."""

    def __init__(self, rng: random.Random, syllables: list[str] = _LATIN, longest: int = 4) -> None:
        sounds = _Zipf(rng, rng.sample(syllables, len(syllables)))
        lengths = sorted(rng.randint(1, longest) for _ in range(4000))
        words = list(dict.fromkeys("".join(sounds.draw() for _ in range(length)) for length in lengths))
        self._rng = rng
        self.word = _Zipf(rng, words).draw
        self._successors = {word: [self.word() for _ in range(3)] for word in words}

    def phrase(self, fewest: int, most: int, separator: str = " ") -> str:
        words = [self.word()]
        for _ in range(self._rng.randint(fewest, most) - 1):
            favoured = self._rng.random() < 0.6
            words.append(self._rng.choice(self._successors[words[-1]]) if favoured else self.word())
        return separator.join(words)


def _moments(rng: random.Random, mean_gap_seconds: float) -> Iterator[datetime]:
    gaps = (timedelta(seconds=rng.expovariate(1 / mean_gap_seconds)) for _ in count())
    return accumulate(gaps, initial=_START)


def _text(pieces: Callable[[random.Random], Iterator[str]]) -> Generator:
    """Turn an endless source of text into a generator."""

    @wraps(pieces)
    def generate(size: int, seed: int) -> bytes:
        data, source = bytearray(), pieces(random.Random(f"{pieces.__name__}{seed}"))
        while len(data) < size:
            data += next(source).encode()
        return bytes(data[:size])

    return generate


@_text
def json_lines(rng: random.Random) -> Iterator[str]:
    language = _Language(rng)
    users = _Zipf(rng, [language.phrase(2, 2, ".") for _ in range(500)])
    events = _Zipf(rng, ["view", "click", "search", "add_to_cart", "login", "purchase", "error"])
    for moment in _moments(rng, 0.4):
        user = users.draw()
        record = {
            "time": moment.isoformat(timespec="milliseconds"),
            "session": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{user}{moment:%d%H}")),
            "event": events.draw(),
            "user": {"name": user, "email": f"{user}@example.org", "verified": len(user) % 3 > 0},
            "tags": [language.word() for _ in range(rng.randrange(4))],
            "latency_ms": round(rng.lognormvariate(3, 1), 2),
            "message": language.phrase(3, 12) if rng.random() < 0.3 else None,
        }
        yield json.dumps(record) + "\n"


@_text
def server_log(rng: random.Random) -> Iterator[str]:
    language = _Language(rng)
    systems = ["Windows NT 10.0; Win64; x64", "Macintosh; Intel Mac OS X 10_15_7", "X11; Linux x86_64"]
    agents = {
        f"10.{rng.randrange(256)}.{rng.randrange(256)}.{rng.randrange(256)}": (
            f"Mozilla/5.0 ({rng.choice(systems)}) Gecko/20100101 Firefox/{rng.randint(115, 125)}.0"
        )
        for _ in range(2000)
    }
    lengths = {
        f"/{language.phrase(1, 4, '/')}{rng.choice(['', '.html', '.js', '.png'])}": rng.randint(200, 90_000)
        for _ in range(1500)
    }
    clients, paths = _Zipf(rng, list(agents)), _Zipf(rng, list(lengths))
    client, path = clients.draw(), "/"
    for moment in _moments(rng, 0.2):
        client = client if rng.random() < 0.5 else clients.draw()
        referrer, path = path, paths.draw()
        status = rng.choices([200, 304, 404, 500], [85, 10, 4, 1])[0]
        query = f"?id={rng.randrange(100_000)}" if rng.random() < 0.15 else ""
        yield (
            f'{client} - - [{moment:%d/%m/%Y:%H:%M:%S} +0000] "GET {path}{query} HTTP/1.1" {status} '
            f'{lengths[path] if status == 200 else 0} "https://example.org{referrer}" "{agents[client]}"\n'
        )


def _orders(rng: random.Random) -> Iterator[tuple[int, str, str, str, int, float, float]]:
    language = _Language(rng)
    prices = {language.phrase(1, 3).title(): rng.randint(99, 19_999) / 100 for _ in range(800)}
    products, cities = _Zipf(rng, list(prices)), _Zipf(rng, [language.word().title() for _ in range(60)])
    rate = 1.08
    for number, moment in enumerate(_moments(rng, 45), 100_001):
        rate += rng.gauss(0, 0.0004)
        product, quantity = products.draw(), 1 + int(rng.expovariate(0.5))
        yield number, f"{moment:%Y-%m-%d %H:%M:%S}", cities.draw(), product, quantity, prices[product], rate


@_text
def csv_table(rng: random.Random) -> Iterator[str]:
    yield "order,time,city,product,quantity,price,rate\n"
    for *fields, price, rate in _orders(rng):
        yield f"{','.join(map(str, fields))},{price:.2f},{rate:.5f}\n"


@_text
def xml_catalogue(rng: random.Random) -> Iterator[str]:
    language = _Language(rng)
    authors = _Zipf(rng, [language.phrase(2, 2).title() for _ in range(900)])
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<catalogue>\n'
    for number in count(1):
        yield f'  <article id="a{number:06}" year="{rng.randint(1990, 2024)}">\n'
        yield f"    <title>{language.phrase(3, 9).capitalize()}</title>\n"
        yield from (f"    <author>{authors.draw()}</author>\n" for _ in range(rng.randint(1, 4)))
        yield f"    <abstract>{language.phrase(15, 60).capitalize()}.</abstract>\n  </article>\n"


@_text
def other_scripts(rng: random.Random) -> Iterator[str]:
    """Chapters of UTF-8 prose in Cyrillic, Devanagari and Han characters."""
    scripts = [
        (_Language(rng, _CYRILLIC), " ", ". "),
        (_Language(rng, _DEVANAGARI), " ", "। "),
        (_Language(rng, _HAN, longest=2), "", "。"),
    ]
    while True:
        for language, space, stop in scripts:
            for _ in range(40):
                yield "".join(language.phrase(4, 18, space) + stop for _ in range(rng.randint(2, 7))) + "\n"


@_text
def fasta(rng: random.Random) -> Iterator[str]:
    """DNA with a codon bias, and mutated copies of a few repeat families."""
    codons = [a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT"]
    weights = [rng.gammavariate(2, 1) for _ in codons]
    families = ["".join(rng.choices("ACGT", k=rng.randint(200, 1500))) for _ in range(12)]
    for number in count(1):
        bases = ""
        for _ in range(rng.randint(2, 20)):
            bases += "".join(rng.choices(codons, weights, k=rng.randint(100, 900)))
            bases += "".join(b if rng.random() > 0.08 else rng.choice("ACGT") for b in rng.choice(families))
        yield f">contig_{number} length={len(bases)}\n"
        yield from (bases[start : start + 70] + "\n" for start in range(0, len(bases), 70))


def sqlite_database(size: int, seed: int) -> bytes:
    rows = islice(_orders(random.Random(seed)), size // 85)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create table sale (id integer primary key, time, city, item, count, price, rate)")
        database.execute("create index by_item on sale (item)")
        database.executemany("insert into sale values (?, ?, ?, ?, ?, ?, ?)", rows)
        database.commit()
        return database.serialize()


def int16_audio(size: int, seed: int) -> bytes:
    """Two channels of drifting tones over noise."""
    rng, frames = np.random.default_rng(seed), size // 4 + 1
    pitch = 0.03 + np.cumsum(rng.normal(0, 1e-5, frames))
    tone = sum(6000 / harmonic**2 * np.sin(harmonic * np.cumsum(pitch)) for harmonic in range(1, 6))
    return (np.outer(tone, [1, 0.7]) + rng.normal(0, 12, (frames, 2))).astype("<i2").tobytes()[:size]


def int32_counters(size: int, seed: int) -> bytes:
    """Records of a rising time, a small label and a slow random walk."""
    rng, rows = np.random.default_rng(seed), size // 12 + 1
    time = 1_700_000_000 + np.cumsum(rng.poisson(3, rows))
    walk = 100_000 + np.cumsum(rng.integers(-40, 41, rows))
    return np.column_stack([time, rng.geometric(0.2, rows), walk]).astype("<i4").tobytes()[:size]


def float32_field(size: int, seed: int) -> bytes:
    """Rows of 500 readings of a smooth surface, rounded to hundredths."""
    noise = np.random.default_rng(seed).normal(0, 0.01, (size // 2000 + 1, 500))
    return (280 + noise.cumsum(axis=0).cumsum(axis=1)).round(2).astype("<f4").tobytes()[:size]


def long_runs(size: int, seed: int) -> bytes:
    """Mostly padding, as in a disk image."""
    rng, data = random.Random(seed), bytearray()
    while len(data) < size:
        data += bytes([rng.choice(b"\0\0\0\xff ")]) * int(rng.lognormvariate(6, 2))
        data += rng.randbytes(rng.randrange(24))
    return bytes(data[:size])


def far_repeats(size: int, seed: int) -> bytes:
    """Eight copies of the same random bytes."""
    return (random.Random(seed).randbytes(size // 8 + 1) * 8)[:size]


def random_bytes(size: int, seed: int) -> bytes:
    return random.Random(seed).randbytes(size)


def mixed_tar(size: int, seed: int) -> bytes:
    """A file of each other kind."""
    members = {name: generate for name, generate in GENERATORS.items() if generate is not mixed_tar}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, generate in members.items():
            data = generate(size // len(members), seed)
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


GENERATORS: dict[str, Generator] = {
    "events.jsonl": json_lines,
    "access.log": server_log,
    "orders.csv": csv_table,
    "catalogue.xml": xml_catalogue,
    "scripts.txt": other_scripts,
    "orders.sqlite": sqlite_database,
    "audio.i16": int16_audio,
    "counters.i32": int32_counters,
    "field.f32": float32_field,
    "contigs.fasta": fasta,
    "runs.bin": long_runs,
    "repeats.bin": far_repeats,
    "random.bin": random_bytes,
    "mixed.tar": mixed_tar,
}
