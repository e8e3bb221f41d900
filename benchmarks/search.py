"""The default search beside release 0.1's and a tuned PLS: test figures and CPU time."""

import argparse
import json
import resource
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import NIRCLF, print_heading, print_row
from benchmarks.sets import RealSet, real_sets, run_command

FEW = 8  # samples a class
# RMSEP on these sets' published splits, from GBeurier/nirs4all-aom.
TUNED_TABPFN = {
    "beer_extract": 0.152,
    "biscuit_fat": 0.450,
    "biscuit_sucrose": 0.956,
    "corn_oil": 0.0247,
    "corn_starch": 0.0640,
}
SLOW_SECONDS = 5
MANY_CLASSES = 10


def jobs(real: RealSet, seeds: Sequence[int]) -> Iterator[tuple[str, int, RealSet]]:
    if not real.has_classes:
        yield "amount", 0, real
        return
    for seed in seeds:
        yield "full", seed, real.fresh(seed)
        yield "few", seed, real.fresh(seed, FEW)


def measure(command: Sequence[object], real: RealSet) -> dict[str, float]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    document = run_command([*command, "search"], real, "--jobs", 1)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    (run,) = document["runs"]
    return {
        "figure": real.figure(run),
        "brier": run["test"]["metrics"].get("brier", np.nan),
        "pls": real.figure(document["baseline"]),
        "seconds": after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime,
    }


def released(options: argparse.Namespace, key: str, real: RealSet) -> dict[str, float]:
    """0.1's figures, from the cache if there is one: they take most of the time."""
    if real.name in options.too_slow:
        return {}
    file = options.cache / f"{key}.json" if options.cache else None
    if file and file.exists():
        return json.loads(file.read_text())
    figures = measure([options.old], real)
    if file:
        file.write_text(json.dumps(figures))
    return figures


def geometric_mean(ratios: pd.Series) -> float:
    return float(np.exp(np.log(ratios).mean()))


def summarise(table: pd.DataFrame) -> None:
    table = table.dropna(subset="old_figure")
    amounts = table[table.kind == "amount"].set_index("name")
    ratios = amounts.figure / amounts.old_figure
    tabpfn = (amounts.figure / pd.Series(TUNED_TABPFN)).dropna()
    print(
        f"\nRMSEP over 0.1's {geometric_mean(ratios):.3f} (worst {ratios.max():.2f}), over PLS's "
        f"{geometric_mean(amounts.figure / amounts.pls):.3f}, over TabPFN's "
        f"{geometric_mean(tabpfn):.3f}"
    )
    for kind in ("full", "few"):
        means = table[table.kind == kind].mean(numeric_only=True)
        print(
            f"Classes, {kind}: error {means.figure:.2f}% (0.1: {means.old_figure:.2f}%, PLS-DA: "
            f"{means.pls:.2f}%), Brier score {means.brier:.4f} (0.1: {means.old_brier:.4f})"
        )
    slow, full = amounts[amounts.old_seconds > SLOW_SECONDS], table[table.kind == "full"]
    many = full[full.classes >= MANY_CLASSES]
    print(
        f"CPU time of 0.1 over ours: slow amounts {(slow.old_seconds / slow.seconds).min():.1f} at "
        f"least, all classes {full.old_seconds.sum() / full.seconds.sum():.1f}, many classes "
        f"{(many.old_seconds / many.seconds).min():.1f} at least"
    )


def main(options: argparse.Namespace) -> None:
    shown = ["figure", "old_figure", "pls", "brier", "old_brier", "seconds", "old_seconds"]
    print_heading("Set", "Job", "Search", "0.1", "PLS", "Brier", "0.1", "CPU s", "0.1")
    rows = []
    for real in real_sets(options.sets, options.only):
        classes = real.train["label"].nunique()
        for kind, seed, split in jobs(real, options.seeds) if classes > 1 else ():
            old = released(options, f"{real.name}-{kind}-{seed}", split)
            row = measure(NIRCLF, split) | {f"old_{name}": old[name] for name in old}
            print_row(
                real.name, f"{kind} {seed}", *(f"{row.get(one, np.nan):.3g}" for one in shown)
            )
            rows.append(row | {"name": real.name, "kind": kind, "classes": classes})
    summarise(pd.DataFrame(rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+", help="folders of NAME/train.csv.gz")
    parser.add_argument("--old", type=Path, required=True, help="release 0.1's nirclf command")
    parser.add_argument("--only", action="append", help="a set to run")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2], help="of fresh splits")
    parser.add_argument("--too-slow", action="append", default=[], help="a set to spare 0.1")
    parser.add_argument("--cache", type=Path, help="a folder that keeps 0.1's figures")
    main(parser.parse_args())
