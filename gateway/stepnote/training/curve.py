"""The loss at each update, as a table and a picture."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from stepnote.training.workshop import Workshop

_SMOOTHING = 10  # the mean is over this share of the run: a tenth


def write_curve(history: Sequence[Mapping[str, float]], workshop: Workshop) -> None:
    points = [(int(entry["step"]), entry["loss"]) for entry in history if "loss" in entry]
    workshop.write("loss.csv", "update,loss\n" + "".join(f"{n},{loss:.5g}\n" for n, loss in points))
    updates, losses = zip(*points, strict=True)
    width = max(1, len(points) // _SMOOTHING)
    figure = Figure(figsize=(6, 3.5), layout="constrained")
    axes = figure.subplots()
    axes.plot(updates, losses, ".", color="0.7", label="each update")
    means = np.convolve(losses, np.ones(width) / width, "valid")
    axes.plot(updates[width - 1 :], means, label=f"mean of the last {width}")
    axes.set(xlabel="update", ylabel="loss", ylim=(0, None))
    axes.legend()
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    workshop.write("loss.png", picture.getvalue())
