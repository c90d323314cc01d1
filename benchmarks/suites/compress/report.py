"""Round trips as tables and as a plot."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.measure import print_table
from benchmarks.suites.compress.contenders import Trip


@dataclass(frozen=True)
class _Total:
    """One contender's trips over one corpus."""

    trips: list[Trip]

    @property
    def size(self) -> int:
        return sum(trip.size for trip in self.trips)

    @property
    def compressed_size(self) -> int:
        return sum(trip.compressed_size for trip in self.trips)

    def speeds(self, timing: str = "seconds") -> list[float]:
        """MB of content a CPU second, compressing and decompressing."""
        pairs = [getattr(trip, timing) for trip in self.trips]
        return [self.size / 1e6 / max(sum(seconds), 1e-6) for seconds in zip(*pairs, strict=True)]

    def cells(self) -> list[str]:
        return [
            f"{self.compressed_size:,}",
            f"{8 * self.compressed_size / max(self.size, 1):.3f}",
            *(f"{speed:.2f}" for speed in self.speeds()),
            " / ".join(f"{speed:.2f}" for speed in self.speeds("seconds_with_start_up")),
            f"{max(trip.peak_megabytes for trip in self.trips):.0f}",
        ]


def _totals(trips: list[Trip]) -> dict[str, _Total]:
    names = dict.fromkeys(trip.contender for trip in trips)
    return {name: _Total([trip for trip in trips if trip.contender == name]) for name in names}


def print_corpus(corpus: str, trips: list[Trip], by_file: bool) -> None:
    totals = _totals(trips)
    header = [corpus, "Bytes", "Bits a byte", "Compress MB/s", "Decompress MB/s", "With start-up", "Peak MB"]
    print_table(header, [[name, *total.cells()] for name, total in totals.items()])
    if by_file:
        rows = zip(*(total.trips for total in totals.values()), strict=True)
        print_table(
            [corpus, *totals], [[row[0].file, *(f"{t.compressed_size:,}" for t in row)] for row in rows]
        )


def plot(trips: list[Trip], path: Path) -> None:
    """Total size against the speed of the slower direction, over all the files."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator

    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, total in _totals(trips).items():
        point = min(total.speeds()), total.compressed_size / 1e6
        axes.plot(*point, "o", color="tab:red" if name.startswith("ctwzip") else "tab:gray")
        axes.annotate(name, point, xytext=(0, 6), textcoords="offset points", ha="center", fontsize=8)
    axes.set(xscale="log", xlabel="MB a CPU second, in the slower direction", ylabel="Compressed size, MB")
    axes.set_title(", ".join(dict.fromkeys(trip.corpus for trip in trips)))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.12)
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=150)
