"""The pre-treatments that a search tries on spectra."""

from nirclf.data.dataset import Dataset
from nirclf.prepare.preparation import Preparation
from nirclf.prepare.steps import parse_chain
from nirclf.prepare.treatments import positions
from nirclf.support.values import Chain, Rule

# None of these learns from rows, so all the folds can share each result. MSC does, and gives
# nearly what SNV gives.
_WHOLE_SPECTRUM_CHAINS = (
    "none snv snv,detrend sg1:7 sg1:15 sg1:31 sg2:7 sg2:15 sg2:31 "
    "snv,sg1:15 snv,sg2:15 sg1:15,snv sg2:15,snv"
)
_PART_SPECTRUM_CHAINS = "none snv sg1:15 snv,sg1:15"
# Three overlapping halves and the four quarters, each from one quarter mark to another.
_PARTS = [(0, 2), (1, 3), (2, 4), (0, 1), (1, 2), (2, 3), (3, 4)]
_FEWEST_FOR_PARTS = 64  # channels, so that a quarter is still a spectrum


def whole_chains() -> list[Chain]:
    """The usual pre-treatments of a whole spectrum."""
    return list(map(parse_chain, _WHOLE_SPECTRUM_CHAINS.split()))


def part_chains(data: Dataset) -> list[Chain]:
    """A few of those, each followed by a cut to a half or a quarter of the spectrum."""
    places = positions(Preparation(data.columns).channel_names)
    if len(places) < _FEWEST_FOR_PARTS:
        return []
    parts = (places[first * len(places) // 4 : last * len(places) // 4] for first, last in _PARTS)
    crops = [Rule("range", (float(part[0]), float(part[-1]))) for part in parts]
    chains = map(parse_chain, _PART_SPECTRUM_CHAINS.split())
    return [Chain((*chain, crop)) for chain in chains for crop in crops]
