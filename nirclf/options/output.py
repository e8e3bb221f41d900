"""The options that say what to show and write, and where the work runs. None changes a model."""

from dataclasses import dataclass
from pathlib import Path

from nirclf.options.declare import OUTPUT, RUNNING, option, path, switch
from nirclf.support import values
from nirclf.support.values import Gate, each, whole


@dataclass(frozen=True)
class OutputOptions:
    """What to show, write and require of a result."""

    row: int | None = option(OUTPUT, "N", "Explain this row of DATA, from 1.", whole(1, 10**12))
    bands: tuple[float, ...] | None = option(
        OUTPUT,
        "LOW,HIGH",
        "Probabilities where the medium and the high risk band start. "
        "By default they lie either side of the threshold: 0.3,0.7 at 0.5.",
        values.bands,
    )
    per_sample: bool = switch(OUTPUT, "Give one verdict for each sample, from all its scans.")
    expect: str | None = option(
        OUTPUT,
        "LABEL|COL",
        "Exit 1 unless every sample is ok and of this class, or of the one that this column names.",
    )
    details: bool = switch(OUTPUT, "Show the full scorecard and every coefficient.")
    json: bool = switch(OUTPUT, "Print one JSON document and nothing else.")
    out: Path | None = option(OUTPUT, "DIR", "Write the results, tables and plots here.", path)
    save: Path | None = option(OUTPUT, "FILE", "Save the model.", path)
    require: tuple[Gate, ...] = option(
        OUTPUT,
        "GATE",
        'Exit 1 unless a test metric passes, such as "recall>=0.9"; repeatable.',
        each(values.gate),
        (),
    )
    quiet: bool = switch(OUTPUT, "Show no progress or notices; warnings still appear.")
    color: bool = switch(OUTPUT, "Use no colour, even on a terminal.", True)


@dataclass(frozen=True)
class RunningOptions:
    """Where the work runs."""

    config: Path | None = option(RUNNING, "FILE", "Options from a TOML file; flags win.", path)
    jobs: int | None = option(RUNNING, "N", "Threads; all usable cores by default.", whole(1, 4096))
    scheduler: str | None = option(RUNNING, "ADDRESS", "Run the fits on this Dask cluster.")
    debug: bool = switch(RUNNING, "Show the traceback of a failure.")
