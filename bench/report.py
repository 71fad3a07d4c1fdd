"""The benchmark's results as a table and a chart."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median


@dataclass(frozen=True)
class Result:
    """One race. `samples` has, for each engine, the mean seconds of a call in each round."""

    workload: str
    language: str
    threads: int
    samples: dict[str, list[float]]
    absent: dict[str, str]  # Why an engine did not take part.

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


def table(results: Sequence[Result]) -> str:
    """Return a Markdown table of races with one language and thread count."""
    engines = list(dict.fromkeys(name for result in results for name in result.samples))
    lines = [
        ["workload", *engines, "times the fastest peer"],
        ["---"] + ["--:"] * (len(engines) + 1),
    ]
    for result in results:
        times = [
            duration(result.seconds(name))
            if name in result.samples
            else result.absent.get(name, "")
            for name in engines
        ]
        lines.append([result.workload, *times, f"**{result.ratio:.2f}**" if result.ratio else ""])
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def tables(results: Sequence[Result]) -> str:
    sections = []
    for language, threads in dict.fromkeys((r.language, r.threads) for r in results):
        chosen = [r for r in results if (r.language, r.threads) == (language, threads)]
        heading = f"From {language}, {threads} thread{'s' if threads > 1 else ''}:"
        sections.append(f"{heading}\n\n{table(chosen)}")
    return "\n\n".join(sections)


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
