"""The options that say which rows to read, and what their columns mean."""

from dataclasses import dataclass

from nirclf.options.declare import DATA, MODEL, option, path, switch
from nirclf.support import values
from nirclf.support.sources import Source
from nirclf.support.values import bounded, choice, each

USUAL_TEST_FRACTION = 0.25


@dataclass(frozen=True)
class DataOptions:
    """Which rows to read, and what their columns mean."""

    data: Source | None = option(
        DATA, "DATA", "A table, spectra, a folder or several files; - is stdin.", path
    )
    demo: bool = switch(DATA, "Use the bundled tablets in place of DATA.")
    test: Source | None = option(
        DATA, "FILE", "The test rows: a file or a folder; repeatable.", path
    )
    test_fraction: float | None = option(
        DATA,
        "F",
        "The share of rows held out when there is no test set; 0 trains on all.",
        bounded(0, 1, below=True),
        usual=USUAL_TEST_FRACTION,
    )
    target: str | None = option(DATA, "COL", "The label column, if more than one could be it.")
    labels: Source | None = option(
        DATA, "FILE", "The labels, in a file of their own; joined on an ID if there is one.", path
    )
    test_labels: Source | None = option(DATA, "FILE", "The test rows' labels, likewise.", path)
    positive: str | None = option(
        DATA, "LABEL", "The class to detect; of several, that one against the rest."
    )
    cut: float | values.Limits | str | None = option(
        DATA,
        "X",
        "Make a measured target High above X, else Low; X may be median. "
        "LO,HI makes it Low, OK and High.",
        values.cut,
    )
    unknown: tuple[str, ...] = option(
        DATA, "LIST", "Labels of foreign materials, which the model should refuse.", each(str), ()
    )
    exclude: tuple[str, ...] = option(
        DATA, "LIST", "Leave out the rows with these IDs.", each(str), ()
    )
    features: tuple[str, ...] = option(
        DATA,
        "LIST",
        "Only these columns: names, or wavelength ranges like 1100:1650.",
        each(str),
        (),
    )
    drop: tuple[str, ...] = option(
        DATA, "LIST", "Leave out these columns or ranges.", each(str), ()
    )
    covariates: tuple[str, ...] = option(
        DATA, "LIST", "Columns beside a spectrum that the model may use.", each(str), ()
    )
    categorical: tuple[str, ...] = option(
        DATA, "LIST", "Columns whose values are levels, even if they are numbers.", each(str), ()
    )
    id: str | None = option(DATA, "COL", "The column that names the rows.")
    group: str | None = option(DATA, "COL", "The column that says which rows are one sample.")
    order: str | None = option(
        DATA, "COL", "A date or a number: test on the latest rows, and validate forwards in time."
    )
    weights: str | None = option(DATA, "COL", "Row weights; 2 counts a row twice.")
    impute: str | None = option(
        DATA, "median", "Fill missing features from the training rows.", choice("median")
    )
    missing: tuple[str, ...] = option(
        DATA, "LIST", "More codes for a missing value, such as -999.", each(str), ()
    )
    header: bool = switch(DATA, "The first row holds data, not names.", True)
    encoding: str | None = option(
        DATA, "NAME", "The encoding of a text file, such as cp1250.", values.encoding
    )
    unit: str | None = option(
        DATA,
        "nm|cm-1|um",
        "The unit of an axis that states none.",
        values.choice("nm", "cm-1", "um"),
    )
    sheet: str | None = option(DATA, "NAME", "The sheet of a workbook, by name or from 1.")
    test_sheet: str | None = option(
        DATA, "NAME", "The sheet of the test rows, in --test or else in DATA."
    )
    decimal: str | None = option(
        DATA,
        "MARK",
        "point or comma, for a file where 1,234 could mean either.",
        choice("point", "comma", **{".": "point", ",": "comma"}),
    )
    objects: tuple[str, ...] = option(
        DATA,
        "LIST",
        "Names in an R or MATLAB file: x=A,y=B,x_test=C,y_test=D.",
        each(values.r_object),
        (),
    )
    family: str | None = option(
        MODEL,
        "F",
        "gaussian for a measured target, or one-class to learn genuine material alone; "
        "else binomial or multinomial, by the classes.",
        choice("binomial", "multinomial", "gaussian", "one-class"),
    )
    model: Source | None = option(DATA, "MODEL", "A model that --save or --out wrote.", path)
    reference: Source | None = option(
        DATA, "FILE", "The same samples on the model's instrument, paired with DATA by ID.", path
    )
    unpaired: bool = switch(DATA, "DATA is like the training material, taken as a whole.")
    against: Source | None = option(
        DATA, "MODEL", "Compare with this model on the same rows; see --require no-worse.", path
    )

    @property
    def predicts_amount(self) -> bool:
        """Whether the model is to predict a number rather than a class."""
        return self.family == "gaussian"

    @property
    def is_one_class(self) -> bool:
        """Whether the model is to learn one material, and refuse all others."""
        return self.family == "one-class"
