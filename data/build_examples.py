"""Rebuild the synthetic example tables. No row describes a real sample."""

from pathlib import Path

import numpy as np
import pandas as pd


def granules(rng: np.random.Generator, rows: int = 120) -> pd.DataFrame:
    binder, press = rng.choice(["starch", "PVP", "HPMC"], rows), rng.choice(["A", "B"], rows)
    force, moisture = rng.normal(15, 3, rows), rng.normal(2.5, 0.6, rows)
    by_binder = pd.Series(binder).map({"starch": -8, "PVP": 10, "HPMC": 0})
    hardness = 30 + 4 * force - 6 * moisture + by_binder + rng.normal(0, 4, rows)
    columns = {"binder": binder, "press": press, "force": force, "moisture": moisture}
    return pd.DataFrame(columns | {"hardness": hardness})


def batches(rng: np.random.Generator, rows: int = 240) -> pd.DataFrame:
    means, spreads = np.array([2.5, 15, 1.0, 22]), np.array([0.6, 3, 0.25, 2])
    z = rng.standard_normal((rows, 4))
    fails = z @ [1.4, -1.1, 0.8, 0] - 0.6 + rng.logistic(size=rows) > 0
    table = pd.DataFrame(means + spreads * z, columns=["moisture", "force", "lubricant", "room"])
    return table.assign(result=np.where(fails, "fail", "pass"))


def storage(rng: np.random.Generator, rows: int = 160) -> pd.DataFrame:
    humidity, celsius = rng.uniform(30, 85, rows), rng.uniform(10, 35, rows)
    spoiled = 0.13 * humidity + 0.22 * celsius - 14.2 + rng.logistic(size=rows) > 0
    return pd.DataFrame(
        {"humidity": humidity, "celsius": celsius, "spoiled": np.where(spoiled, "yes", "no")}
    )


if __name__ == "__main__":
    for build in (granules, batches, storage):
        table = build(np.random.default_rng(1)).round(2)
        table.to_csv(Path(__file__).with_name(f"synthetic-{build.__name__}.csv"), index=False)
