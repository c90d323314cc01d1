"""Writes the golden files, which every later version must decode: `python -m tests.format.make_golden`.

It adds the files and digests that are missing, and never changes one. A name that starts with `large-` is
too slow for the plain decoder. The small files reach the same paths by settings made by hand.
"""

import json
import random
import re
from dataclasses import MISSING, fields, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from zlib import crc32

import numpy as np

import ctwzip
from corpora import generators, sources
from ctwzip import varints
from ctwzip.archive.layout import ESCAPED_MAGIC, MAGIC, Coding, Kind, pack_header
from ctwzip.bytemodel import description
from ctwzip.bytemodel.bytetree import NIBBLES, TEXT_ORDER, fit_tree
from ctwzip.bytemodel.filters import apply_filter
from ctwzip.bytemodel.machine import Machine
from ctwzip.bytemodel.repeats import Repeat, paste_repeats
from ctwzip.bytemodel.samples import fit_samples
from ctwzip.bytemodel.settings import SAMPLE_SIZES, Filter, Settings, write_settings
from ctwzip.bytemodel.words import shorten
from ctwzip.coder import Encoder

GOLDEN = Path(__file__).with_name("golden")
MANIFEST = GOLDEN / "manifest.json"
SEED = 1


def array_of(content):
    return np.frombuffer(content, np.uint8)


def counts_of(data):
    return np.bincount(data, minlength=256)


def preset(name, **changes):
    """Settings that use every pattern of a preset."""
    return replace(Settings(description.presets()[name]["id"], effort=15, slot_bits=10), **changes)


def coded_part(filtered, settings):
    encoder = Encoder()
    Machine(settings, len(filtered)).encode(filtered, encoder)
    return write_settings(settings) + encoder.finish()


def one_block(content, body):
    """Each maker returns the same as this: a content, and its file."""
    payload = body.replace(MAGIC, ESCAPED_MAGIC)
    coding = Coding(Kind.BYTES, len(content), len(payload), crc32(content), crc32(payload))
    return content, pack_header(coding, last=True, link=None) + payload


def with_settings(content, settings):
    return one_block(content, coded_part(apply_filter(array_of(content), settings), settings))


def compressed(generate, size, **options):
    content = generate(size, SEED)
    return content, ctwzip.compress(content, **options)


def with_preset(name, generate, size, **changes):
    return with_settings(generate(size, SEED), preset(name, **changes))


def machine_code(size, seed):
    """Near calls of a few functions, forwards and backwards, among other bytes and false calls."""
    rng, code = random.Random(seed), b""
    while len(code) < size:
        code += rng.choice([b"\x55\x89\xe5", b"\x8b\x45\x08\x50", b"\x83\xc4\x10", b"\xe8\x01\x02\x03\x04"])
        code += b"\xe8" + (rng.choice([-70_000, 16, 300, 1 << 20]) - len(code)).to_bytes(
            4, "little", signed=True
        )
    return code[:size]


def samples(kind, generate, size, stride):
    """The coefficients are fitted to a longer piece of the same data."""
    _, coefficients, _ = fit_samples(array_of(generate(1 << 15, SEED)), SAMPLE_SIZES[kind], 0)
    return with_preset("samples", generate, size, filter=kind, stride=stride, coefficients=coefficients)


def words():
    """Only nine bytes are spare for codes, so that a short text has codes of both lengths."""
    rng, text = random.Random(SEED), generators.xml_catalogue(2000, SEED)
    vocabulary = sorted(set(re.findall(rb"[a-z]{3,8}", text)))[:11]
    drawn = [word.title() if rng.random() < 0.1 else word for word in rng.choices(vocabulary, k=260)]
    content = b" ".join(drawn) + b"\n\1\2\xf8 caf\xc3\xa9 Rare.\n"
    filtered, dictionary = shorten(array_of(content), np.where(np.arange(256) < 247, len(content), 0))
    return one_block(
        content, coded_part(filtered, preset("words", filter=Filter.WORDS, dictionary=dictionary))
    )


def carried_tree():
    content = generators.other_scripts(400, SEED) + generators.csv_table(300, SEED)
    tree = fit_tree(counts_of(array_of(content)), TEXT_ORDER)
    return with_settings(content, preset("text", effort=3, tree=tree))


def inline():
    """Every feature, in a table so small that slots are fought over. Most fields keep their defaults."""
    contexts = [
        {"masks": name, "parent": index, "stop_weight": 140 * (index % 3 > 0), "effort": 1 + (index == 4)}
        for index, name in enumerate(description.FEATURES)
    ]
    entry = {
        "contexts": [*contexts, {"masks": "word1:ffff0000", "mix_share": 200}],
        "selectors": [{"masks": "match:00ff0000"}],
        "keys": [{"masks": "recent"}, {"masks": "word"}],
        "tuning": {},
    }
    content = generators.json_lines(600, SEED) + generators.xml_catalogue(200, SEED) * 6
    return with_settings(content, Settings(json.dumps(entry).encode(), effort=1, slot_bits=10, skip=3))


def long_and_gated():
    """Nearly all of it passes the gate. It has a long part's rates and tables, and a very long line."""
    line = generators.server_log(150, SEED)
    content = line * 12 + b"\n" + b"ab" * 33_000 + b"\n" + line.upper() + line * 5
    return with_settings(content, preset("text", effort=8, slot_bits=20, skip=4))


def layout():
    """A repeat that overlaps its source and one that does not, around runs of three parts."""
    text, table = generators.csv_table(300, SEED), generators.int32_counters(240, SEED)
    noise = generators.random_bytes(50, SEED)
    runs = [(0, 100), (1, len(table)), (2, len(noise)), (0, 200)]
    repeats = [Repeat(gap=40, length=200, distance=7), Repeat(gap=400, length=96, distance=630)]
    parts = [
        coded_part(array_of(text), preset("text", effort=1)),
        coded_part(array_of(table), preset("records", effort=1, stride=12)),
        b"\1" + noise,
    ]
    numbers = [len(repeats), *sum(repeats, ()), len(runs), *sum(runs, ()), *map(len, parts)]
    content = paste_repeats(array_of(text[:100] + table + noise + text[100:]), repeats).tobytes()
    return one_block(content, b"\0" + varints.pack(*numbers) + b"".join(parts))


def exact_array(dtype, values, shape):
    array = np.array(values, dtype)[sources.TERNARY_CHAIN.sample(600, SEED)].reshape(shape)
    return array.tobytes(), ctwzip.compress_symbols(array, depth=3, block_size=400 * array.itemsize)


def around_magic(size, seed):
    """A stored block, then one that a model codes."""
    noise = generators.random_bytes(size // 2 - 13, seed)
    return MAGIC + b"\1" + noise + MAGIC + MAGIC + generators.long_runs(size // 2, seed)


def concatenated():
    streams = [
        compressed(generators.csv_table, 300, level=1),
        compressed(generators.random_bytes, 0),
        compressed(generators.fasta, 500, model="exact", block_size=300),
    ]
    return tuple(map(b"".join, zip(*streams, strict=True)))


def saved_tree():
    """Its content is its symbols, as indices into the alphabet."""
    symbols = sources.TERNARY_CHAIN.sample(2000, SEED)
    labels = ["down", "flat", "up"]
    tree = ctwzip.ContextTree(5, beta=0.6, alphabet=labels).fit([labels[symbol] for symbol in symbols])
    return symbols.tobytes(), tree.to_bytes()


def saved_binned_tree():
    """Real values in two trials with a gap, and more bins than a byte holds. Its content is the values."""
    values = np.arange(600) * 37 % 300 + 0.5
    values[100] = np.nan
    tree = ctwzip.ContextTree(2).fit([values[:400], values[400:]], bins=np.arange(301.0))
    return values.astype("<f8").tobytes(), tree.to_bytes()


MAKERS = {
    **{f"level-{n}.ctw": partial(compressed, generators.json_lines, 300, level=n) for n in range(1, 10)},
    "preset-text.ctw": partial(with_preset, "text", generators.xml_catalogue, 500),
    "preset-binary.ctw": partial(with_preset, "binary", generators.float32_field, 400),
    "preset-x86.ctw": partial(with_preset, "x86", machine_code, 400, filter=Filter.X86),
    "preset-records.ctw": partial(with_preset, "records", generators.int32_counters, 500, stride=12),
    "preset-dna.ctw": partial(with_preset, "dna", generators.fasta, 700),
    "preset-words.ctw": words,
    "samples-8.ctw": partial(samples, Filter.SAMPLES8, generators.int32_counters, 300, stride=12),
    "samples-16.ctw": partial(samples, Filter.SAMPLES16, generators.int16_audio, 401, stride=0),
    "samples-32.ctw": partial(samples, Filter.SAMPLES32, generators.float32_field, 403, stride=48),
    "streams-2.ctw": partial(with_preset, "text", generators.server_log, 900, effort=1, streams=2, skip=3),
    "streams-4.ctw": partial(
        with_preset, "records", generators.int32_counters, 700, effort=1, streams=4, stride=12
    ),
    "streams-8.ctw": partial(with_preset, "binary", generators.long_runs, 6000, effort=1, streams=8, skip=4),
    "long-and-gated.ctw": long_and_gated,
    "carried-tree.ctw": carried_tree,
    "inline.ctw": inline,
    "layout.ctw": layout,
    "exact-8.ctw": partial(compressed, generators.fasta, 700, model="exact", depth=20),
    "exact-16.ctw": partial(exact_array, ">i2", [-1, 0, 300], (20, 30)),
    "exact-32.ctw": partial(exact_array, "<u4", [7, 8, 1 << 31], (600,)),
    "exact-64.ctw": partial(exact_array, "<i8", [-1, 0, 1 << 40], (2, 3, 100)),
    "escaped-magic.ctw": partial(compressed, around_magic, 400, level=1, block_size=200),
    "concatenated.ctw": concatenated,
    "empty.ctw": partial(compressed, generators.random_bytes, 0),
    "large-text.ctw": partial(compressed, generators.xml_catalogue, 400_000),
    "large-samples.ctw": partial(compressed, generators.float32_field, 60_000),
    "large-runs.ctw": partial(compressed, generators.long_runs, 1_000_000, level=1),
    "large-exact.ctw": partial(compressed, generators.fasta, 40_000, model="exact"),
    "saved.tree": saved_tree,
    "binned.tree": saved_binned_tree,
}


def fingerprint(content):
    return {"size": len(content), "sha256": sha256(content).hexdigest()}


def description_digests():
    """Of each preset by its id, and of what a description means where it is silent."""
    numbers = [*fields(description.Context), *fields(description.Tuning)]
    defaults = {number.name: number.default for number in numbers if number.default is not MISSING}
    entries = {str(entry["id"]): entry for entry in description.presets().values()}
    entries["defaults"] = defaults | {"tree": NIBBLES}
    return {
        key: sha256(json.dumps(entry, sort_keys=True).encode()).hexdigest() for key, entry in entries.items()
    }


def read_manifest():
    return json.loads(MANIFEST.read_text()) if MANIFEST.exists() else {"descriptions": {}, "files": {}}


def main():
    manifest = read_manifest()
    made = {name: make() for name, make in MAKERS.items() if not (GOLDEN / name).exists()}
    manifest["descriptions"] = description_digests() | manifest["descriptions"]
    GOLDEN.mkdir(exist_ok=True)
    for name, (content, file) in made.items():
        (GOLDEN / name).write_bytes(file)
        manifest["files"].setdefault(name, fingerprint(content))
        print(f"{name}: {len(content):,} -> {len(file):,} bytes")
    MANIFEST.write_text(json.dumps(manifest, indent=2, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
