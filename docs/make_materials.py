"""Write the simulated scans that release.md works on, into the current folder."""

import numpy as np
import pandas as pd

WAVELENGTHS = np.arange(1100, 2300, 12)
# Each material's absorption bands, in nm. They are made up, not measured.
BANDS = {
    "lactose": (1200, 1540, 1930, 2100),
    "cellulose": (1220, 1490, 1930, 2110),
    "starch": (1200, 1460, 1940, 2100),
    "sucrose": (1205, 1440, 1590, 2080),
    "talc": (1390, 2230),
}
BAND_WIDTH = 45  # nm
SCANS = 3


def scans(lots: dict[str, int], prefix: str, seed: int) -> pd.DataFrame:
    """So many lots of each material. Lots differ in composition, and scans in scatter and noise."""
    rng, rows, labels = np.random.default_rng(seed), [], []
    for number, material in enumerate(np.repeat(list(lots), list(lots.values())), 1):
        bands = np.exp(-(((WAVELENGTHS - np.array(BANDS[material])[:, None]) / BAND_WIDTH) ** 2))
        lot = rng.normal(0.3, 0.01, len(bands)) @ bands
        for _ in range(SCANS):
            rows.append(
                rng.normal(1, 0.03) * lot + rng.normal(0.2, 0.02) + rng.normal(0, 0.001, len(lot))
            )
            labels.append((f"{prefix}{number:03}", material))
    named = pd.DataFrame(labels, columns=["lot", "material"])
    return named.join(pd.DataFrame(rows, columns=WAVELENGTHS).round(5))


if __name__ == "__main__":
    known = ("lactose", "cellulose", "starch")
    files = {
        "library": scans(dict.fromkeys(known, 35), "L", seed=1),
        "validation": scans(dict.fromkeys(known, 15) | {"sucrose": 5, "talc": 5}, "V", seed=2),
        "delivery": scans(dict.fromkeys(known, 2), "D", seed=3),
    }
    for name, table in files.items():
        table.to_csv(f"{name}.csv", index=False)
