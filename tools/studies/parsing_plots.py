"""The parsing study's figures."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from parsing_runs import Launches

# Text stays text, and the same data gives the same file.
matplotlib.rcParams.update(
    {"svg.fonttype": "none", "svg.hashsalt": "heddle", "font.size": 9, "axes.axisbelow": True}
)
RATE = "GB/s of input (simulated)"


def new_figure(panels: int, height: float, share_y: bool = False) -> tuple[Any, list[Any]]:
    figure = Figure(figsize=(9, height), layout="constrained")
    axes = list(figure.subplots(1, panels, sharey=share_y, squeeze=False)[0])
    for one in axes:
        one.spines[["top", "right"]].set_visible(False)
    return figure, axes


def save(figure: Any, path: Path) -> None:
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def plot_kernels(path: Path, by_gpu: dict[str, dict[str, Launches]]) -> None:
    figure, (rates, occupancies) = new_figure(2, 5.5, share_y=True)
    names = list(next(iter(by_gpu.values())))
    height = 0.8 / len(by_gpu)
    for i, (gpu, kernels) in enumerate(by_gpu.items()):
        places = [row - 0.4 + height * (i + 0.5) for row in range(len(names))]
        rates.barh(places, [kernels[name].rate for name in names], height, label=gpu)
        occupancies.barh(places, [100 * kernels[name].occupancy for name in names], height)
    rates.set_yticks(range(len(names)), names)
    rates.invert_yaxis()
    rates.set(xlabel=f"Each kernel alone, {RATE}", xscale="log")
    occupancies.set(xlabel="Achieved occupancy, % (simulated)", xlim=(0, 100))
    figure.legend(loc="upper right")
    save(figure, path)


def plot_stalls(path: Path, by_gpu: dict[str, dict[str, Launches]]) -> None:
    figure, axes = new_figure(len(by_gpu), 5.5, share_y=True)
    legend = {}
    for panel, (gpu, kernels) in zip(axes, by_gpu.items(), strict=True):
        shares = [kernel.warp_states() for kernel in kernels.values()]
        left = [0.0] * len(shares)
        for i, state in enumerate(shares[0]):
            widths = [100 * share[state] for share in shares]
            if any(widths):
                # A state has the same colour in every panel.
                bars = panel.barh(list(kernels), widths, left=left, color=f"C{i}")
                legend[state.replace("_", " ")] = bars
            left = [start + width for start, width in zip(left, widths, strict=True)]
        panel.set(title=gpu, xlabel="% of warp cycles (simulated)", xlim=(0, 100))
    axes[0].invert_yaxis()
    axes[-1].legend(legend.values(), legend, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    save(figure, path)


def plot_sweeps(path: Path, sweeps: dict[str, dict[str, dict[int, Launches]]]) -> None:
    """A panel for each parameter, and in it a line for each GPU."""
    figure, axes = new_figure(len(sweeps), 3)
    for panel, (parameter, lines) in zip(axes, sweeps.items(), strict=True):
        panel.set_xscale("log")
        for gpu, runs in lines.items():
            rates = [run.rate for run in runs.values()]
            color = f"C{['p100', 'v100', 'h100'].index(gpu)}"
            panel.plot(list(runs), rates, "o-", color=color, label=gpu)
        values = sorted({value for runs in lines.values() for value in runs})
        panel.set_xticks(values, [f"{value:,}" for value in values])
        panel.xaxis.set_minor_locator(NullLocator())
        panel.set(xlabel=parameter, ylabel=RATE, ylim=(0, None))
        panel.grid(axis="y", color="0.9")
        panel.legend(frameon=False)
    save(figure, path)


def plot_rates(path: Path, runs: dict[str, Launches], scale: str = "linear") -> None:
    figure, (panel,) = new_figure(1, 0.8 + 0.3 * len(runs))
    bars = panel.barh(list(runs), [run.rate for run in runs.values()], color="C2")
    panel.bar_label(bars, fmt="%.3g", padding=3)
    panel.invert_yaxis()
    panel.set(xlabel=RATE, xscale=scale)
    save(figure, path)
