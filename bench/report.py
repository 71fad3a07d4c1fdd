"""The benchmark's results as a table and a chart."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

Rounds = list[float]  # The mean seconds of a call in each round.


@dataclass(frozen=True)
class Result:
    """One race. `samples` has the rounds that count for each engine."""

    workload: str
    language: str
    threads: int
    samples: dict[str, Rounds]
    absent: dict[str, str]  # Why an engine did not take part.
    # For a model in several formats: the rounds of each engine on each file that it ran.
    files: dict[str, dict[str, Rounds]] = field(default_factory=dict)

    @staticmethod
    def of_files(
        workload: str, threads: int, files: dict[str, dict[str, Rounds]], absent: dict[str, str]
    ) -> Result:
        """Count vivace's slowest file, and each peer's fastest."""
        samples = {
            engine: (max if engine == "vivace" else min)(rounds.values(), key=median)
            for engine, rounds in files.items()
        }
        absent = {engine: why for engine, why in absent.items() if engine not in files}
        return Result(workload, "Python", threads, samples, absent, files)

    def seconds(self, engine: str) -> float:
        return median(self.samples[engine])

    @property
    def fastest_peer(self) -> str | None:
        return min(set(self.samples) - {"vivace"}, key=self.seconds, default=None)

    @property
    def ratio(self) -> float | None:
        peer = self.fastest_peer
        return self.seconds(peer) / self.seconds("vivace") if peer else None


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def cells(result: Result) -> dict[str, str]:
    """Return a row's text by column: one for each of vivace's files, and one for each peer."""
    row = {engine: duration(result.seconds(engine)) for engine in result.samples}
    if not result.files:
        return row | result.absent
    del row["vivace"]
    for peer in row:
        row[peer] += f" ({min(result.files[peer], key=lambda f: median(result.files[peer][f]))})"
    ours = result.files["vivace"].items()
    return {f"vivace, {f}": duration(median(rounds)) for f, rounds in ours} | row | result.absent


def table(results: Sequence[Result]) -> str:
    """Return a Markdown table of races with one language and thread count."""
    rows = [cells(result) for result in results]
    columns = list(dict.fromkeys(name for row in rows for name in row))
    columns.sort(key=lambda name: not name.startswith("vivace"))
    lines = [
        ["workload", *columns, "times the fastest peer"],
        ["---"] + ["--:"] * (len(columns) + 1),
    ]
    for result, row in zip(results, rows, strict=True):
        times = [row.get(name, "") for name in columns]
        lines.append([result.workload, *times, f"**{result.ratio:.2f}**" if result.ratio else ""])
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def tables(results: Sequence[Result]) -> str:
    sections: dict[str, list[Result]] = {}
    for r in results:
        start = "Exported models, from" if r.files else "From"
        heading = f"{start} {r.language}, {r.threads} thread{'s' if r.threads > 1 else ''}:"
        sections.setdefault(heading, []).append(r)
    return "\n\n".join(f"{heading}\n\n{table(chosen)}" for heading, chosen in sections.items())


def draw(results: Sequence[Result], cpu: str, path: Path) -> None:
    """Draw each workload's ratio to its fastest peer, from Python on one thread."""
    import matplotlib
    from matplotlib.figure import Figure

    shown = [r for r in results if (r.language, r.threads) == ("Python", 1) and r.ratio][::-1]
    figure = Figure(figsize=(8, 1.2 + 0.32 * len(shown)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh([r.workload for r in shown], [r.ratio or 0 for r in shown], color="#2a6f97")
    labels = [
        f"{r.ratio:.1f}×: {duration(r.seconds('vivace'))}, {r.fastest_peer} "
        f"{duration(r.seconds(r.fastest_peer or ''))}"
        for r in shown
    ]
    axes.bar_label(bars, labels, padding=4, fontsize=9)
    axes.axvline(1, color="#999999", linewidth=1, linestyle="--")
    axes.set_xlim(0, 1.75 * max(r.ratio or 1 for r in shown))
    axes.set_xlabel(f"Times as fast as the fastest peer. From Python, one thread, {cpu}.")
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "vivace"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def replace_section(page: Path, name: str, text: str) -> None:
    """Put `text` between a page's ``<!-- name -->`` and ``<!-- end -->``."""
    pattern = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    contents = page.read_text(encoding="utf-8")
    page.write_text(pattern.sub(lambda m: f"{m[1]}{text}\n{m[2]}", contents), encoding="utf-8")
