"""The tables of a fit or a score, run by run."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from nirclf.data.dataset import Dataset
from nirclf.report.tables.held_out import HeldOutTables
from nirclf.report.tables.model import ModelTables, inference_table
from nirclf.report.tables.selection import SelectionTables
from nirclf.report.tables.trial import TrialTables
from nirclf.support.arrays import Floats
from nirclf.workflows.records import Evaluation, Run


@dataclass(frozen=True)
class RunTables:
    """The tables of one model."""

    run: Run
    train: Dataset | None = None

    @cached_property
    def model(self) -> ModelTables:
        """Its coefficients."""
        return ModelTables(self.run.model)

    @cached_property
    def selection(self) -> SelectionTables | None:
        """How it was tuned, unless its parameter was given."""
        return SelectionTables(self.run.selection) if self.run.selection else None

    @cached_property
    def trial(self) -> TrialTables | None:
        """How it did, if there were labelled test rows or a challenge."""
        return TrialTables(self.run.trial) if self.run.trial else None

    @cached_property
    def held_out(self) -> HeldOutTables | None:
        """How it did on its training rows while they were held out."""
        if self.run.held_out is None or self.train is None:
            return None
        return HeldOutTables(self.run.model, self.train, self.run.held_out)

    @cached_property
    def inference(self) -> pd.DataFrame | None:
        """Its standard errors, if it is unpenalised."""
        member, inference = self.model.only_member, self.run.inference
        return inference_table(member, inference) if member and inference else None

    @cached_property
    def loss(self) -> pd.DataFrame | None:
        """The objective before each step, if it was fitted by gradient descent."""
        losses = self.run.trace.losses if self.run.trace else None
        if losses is None:
            return None
        return pd.DataFrame({"iteration": np.arange(len(losses)), "loss": losses})

    def named(self) -> dict[str, pd.DataFrame]:
        """Every table that applies, by the name of its file."""
        tables = self.selection.named() if self.selection else {}
        tables |= self.model.named()
        if self.inference is not None:
            tables["inference"] = self.inference
        if self.loss is not None:
            tables["loss"] = self.loss
        if self.held_out:
            tables |= self.held_out.named()
        if self.trial:
            tables |= self.trial.named()
        return tables


@dataclass(frozen=True)
class EvaluationTables:
    """The tables of every run, and of a search."""

    record: Evaluation

    @cached_property
    def runs(self) -> list[RunTables]:
        """In the order of `--penalty`."""
        return [RunTables(run, self.record.train) for run in self.record.runs]

    @cached_property
    def leaderboard(self) -> pd.DataFrame | None:
        """The pipelines of a search, best first."""
        search = self.record.search
        if search is None:
            return None
        return pd.DataFrame(
            {
                "rank": rank,
                "pretreat": str(one.chain),
                "penalty": one.spec.learner.name,
                "standardize": one.spec.standardize,
                one.spec.learner.parameter: one.tuning,
                "measure": one.curve.measure.name,
                "validation": one.validation,
                "se": one.se,
                "in_model": weight > 0,
                "weight": weight,
                "command": f"{search.command} {one.options}",
            }
            for rank, (one, weight) in enumerate(zip(search.ranked, search.weights, strict=True), 1)
        )

    def kkt_residuals(self, run: Run) -> Floats:
        """The worst of each path behind a run's model; NaN for one that has no residual."""
        residuals = [member.kkt for member in run.model.members]
        if run.selection:
            residuals.append(run.selection.kkt)
        if self.record.search:
            residuals += [one.curve.kkt.max() for one in self.record.search.ranked]
        return np.array(residuals)

    def suffix(self, run: Run) -> str:
        """What tells a run's files from the other runs'."""
        return f"-{run.model.name}" if len(self.runs) > 1 else ""

    def by_file(self) -> dict[str, pd.DataFrame]:
        """A table for each file of --out."""
        tables = {
            name + self.suffix(own.run): table
            for own in self.runs
            for name, table in own.named().items()
        }
        return tables | self._of_search()

    def stacked(self) -> dict[str, pd.DataFrame]:
        """A table of each kind. With several runs, its first column says whose row it is."""
        if len(self.runs) == 1:
            return self.by_file()
        parts: dict[str, dict[str, pd.DataFrame]] = {}
        for own in self.runs:
            for name, table in own.named().items():
                parts.setdefault(name, {})[own.run.model.name] = table
        return {
            name: pd.concat(by_run, names=["penalty"]).reset_index("penalty").reset_index(drop=True)
            for name, by_run in parts.items()
        }

    def _of_search(self) -> dict[str, pd.DataFrame]:
        return {} if self.leaderboard is None else {"leaderboard": self.leaderboard}
