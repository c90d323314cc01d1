"""`ctwzip -l`: sizes from the headers alone."""

from dataclasses import dataclass, field
from typing import BinaryIO

from ctwzip.archive.layout import Header
from ctwzip.archive.scanner import Scanner
from ctwzip.cli.console import printable
from ctwzip.cli.zip.arguments import Options
from ctwzip.cli.zip.messages import Messages
from ctwzip.cli.zip.sources import Source

_ROW = "{:>7} {:>7} {:>15} {:>15} {:>7}  {:<13} {}"
_HEADING = _ROW.format("Streams", "Blocks", "Compressed", "Uncompressed", "Ratio", "Model", "Name")


@dataclass
class _Tally:
    streams: int = 0
    blocks: int = 0
    compressed: int = 0
    content: int = 0
    models: set[str] = field(default_factory=set)

    @classmethod
    def of_block(cls, header: Header) -> "_Tally":
        kind, size, payload_size, _, _ = header.coding
        return cls(int(header.link is None), 1, header.length + payload_size, size, {kind.name.lower()})

    def add(self, other: "_Tally") -> None:
        self.streams += other.streams
        self.blocks += other.blocks
        self.compressed += other.compressed
        self.content += other.content
        self.models |= other.models

    def row(self, name: str) -> str:
        counts = (f"{count:,}" for count in (self.streams, self.blocks, self.compressed, self.content))
        ratio = f"{self.compressed / self.content:.3f}" if self.content else "-"
        return _ROW.format(*counts, ratio, ",".join(sorted(self.models)), printable(name))


def list_all(sources: list[Source], options: Options, messages: Messages) -> None:
    total, files = _Tally(), 0
    for source in sources:
        tally = None
        with messages.about(source.name), source.open(options) as file:
            tally, block_rows = _survey(file, by_block=options.verbosity > 0)
        if tally is not None:
            if not files:
                print(_HEADING)
            print(tally.row(source.name), *block_rows, sep="\n")
            total.add(tally)
            files += 1
    if files > 1:
        print(total.row(f"({files:,} files)"))


def _survey(file: BinaryIO, by_block: bool) -> tuple[_Tally, list[str]]:
    tally, rows = _Tally(), []
    for header in Scanner(file).headers():
        block = _Tally.of_block(header)
        if by_block:
            array = f", array {header.array.dtype} {header.array.shape}" if header.array else ""
            rows.append(block.row(f"  block {tally.blocks + 1} at byte {tally.compressed:,}{array}"))
        tally.add(block)
    return tally, rows
