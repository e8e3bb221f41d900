"""Scan names: a sample's stem, and a short suffix or prefix that tells its scans apart."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np

from nirclf.support.arrays import Floats, Indices
from nirclf.validate.replicates.groups import (
    group_equal,
    has_company,
    share_with_one_label,
    without_large_groups,
)

Parts = tuple[str, ...]

# A name's parts are its numbers and words. A number is never cut, so T10 to T19 share only the T.
_PART = re.compile(r"\d+|[^\W\d_a-z]*[^\W\d_A-Z]+|[^\W\d_]+")
# Where tags may come first, a letter stays with its number: M07 and N07 are two samples.
_CODE_OR_PART = re.compile(rf"(?<![^\W\d_])[^\W\d_]\d+|{_PART.pattern}")
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,4}$")
# Enough for "rep 3", or for a scan's number and its time of day.
_MOST_SUFFIX_PARTS = 4
# So many names, next to each other when sorted, show whether a tall table's have suffixes at all.
_PROBED_NAMES = 1000
# This many rows to a stem are scans rather than a batch,
_FEW_SCANS = 6
# and so are this many, if there are more than a handful of stems and they are numbered.
_SEVERAL_SCANS = 12
# Beyond this, the stem names a class or a batch whatever the spectra say.
_MOST_SCANS = 32
# No more stems than this may be the classes, the origins or the days of a study.
_HANDFUL = 8
# The share of stems whose rows must have one label, which allows for a few typing errors.
ONE_LABEL_SHARE = 0.85
# Labels bear stems out only if, once shuffled, they agree within fewer stems than this.
_ONE_LABEL_BY_CHANCE = 0.7
# A stem that does not end just before a suffix is sought among so many first or last parts.
_MOST_SEARCHED_PARTS = 6


def group_scan_names(
    names: Sequence[str],
    labels: Floats,
    are_classes: bool,
    look_alike: Callable[[Indices], bool] | None = None,
) -> Indices | None:
    """A group for each stem, or None if these are not the names of scans.

    Labels may be NaN. `look_alike` says whether the spectra bear out groups that are in doubt.
    """
    classes = len(np.unique(labels[~np.isnan(labels)])) if are_classes else 0
    by_suffix = _group_by_suffix(names, labels, classes, look_alike)
    found = [] if by_suffix is None else [by_suffix]
    for groups in _groups_by_inner_stem(names):
        is_coarser = all(groups.max() < other.max() for other in found)
        is_many = groups.max() >= max(_HANDFUL, 2 * classes)
        if is_coarser and is_many and _is_borne_out(groups, labels, look_alike):
            found.append(groups)
    return found[-1] if found else None


def _groups_by_inner_stem(names: Sequence[str]) -> Iterator[Indices]:
    """Groups by a numbered stem with a few recurring tags around it, as in rep1_C07 or C07_mp5."""
    ends = [*names[: _PROBED_NAMES // 2], *names[-_PROBED_NAMES // 2 :]]
    probed = [_parts(name, _CODE_OR_PART) for name in set(ends) if name]
    longest = min(_MOST_SEARCHED_PARTS, max(map(len, probed), default=0))
    spans = [slice(start, stop) for start, stop in combinations(range(longest + 1), 2)]
    spans += [slice(-span.stop, -span.start or None) for span in spans]  # counted from the end
    spans = [span for span in spans if _has_few_tags(probed, span)]
    parts = [_parts(name, _CODE_OR_PART) for name in names] if spans else []
    for stems in dict.fromkeys(tuple(name[span] for name in parts) for span in spans):
        groups = group_equal(stems)
        is_small = np.bincount(groups).max() <= _SEVERAL_SCANS
        if is_small and has_company(groups).mean() > 0.5 and _are_numbered(stems):
            yield groups


def _has_few_tags(parts: list[Parts], stem: slice) -> bool:
    """Whether what stands around this stem varies, but no more than the tags of scans do."""
    tags = set()
    for name in parts:
        start, stop, _ = stem.indices(len(name))
        tags.add(name[:start] + name[stop:])
        if len(tags) > 2 * _SEVERAL_SCANS:
            return False
    return len(tags) > 1


def _is_borne_out(
    groups: Indices, labels: Floats, look_alike: Callable[[Indices], bool] | None
) -> bool:
    """Whether labels or spectra vouch for the groups: olive_07 and rape_07 are not one sample."""
    if share_with_one_label(groups, labels) < ONE_LABEL_SHARE:
        return False
    shuffled = np.random.default_rng(0).permutation(labels)
    if share_with_one_label(groups, shuffled) < _ONE_LABEL_BY_CHANCE:
        return True
    return look_alike is not None and look_alike(groups)


def _group_by_suffix(
    names: Sequence[str],
    labels: Floats,
    classes: int,
    look_alike: Callable[[Indices], bool] | None,
) -> Indices | None:
    """Groups by what is left of each name without the shortest suffix that will do."""
    probed = [_parts(name) for name in sorted(filter(None, names))[:_PROBED_NAMES]]
    depths = [depth for depth in range(_MOST_SUFFIX_PARTS + 1) if _could_be_suffix(probed, depth)]
    if not depths:
        return None
    parts = [_parts(name) for name in names]
    for depth in depths:
        stems = _stems(parts, depth)
        groups = without_large_groups(group_equal(stems), _MOST_SCANS)
        samples = groups.max() + 1
        is_no_help = samples == len(set(names)) or samples == len(names)
        if is_no_help or samples <= classes or not _is_plausible(stems):
            continue
        if share_with_one_label(groups, labels) < ONE_LABEL_SHARE:
            continue
        if _is_plain(parts, stems, groups):
            return groups
        if samples > max(_HANDFUL, 2 * classes) and look_alike and look_alike(groups):
            return groups
    return None


def _parts(name: str, part: re.Pattern[str] = _PART) -> Parts:
    return tuple(map(str.casefold, part.findall(_EXTENSION.sub("", name))))


def _stems(parts: list[Parts], depth: int) -> list[Parts]:
    """Each name less its last parts. One that has no suffix, as M01 beside M01_2, stays whole."""
    stems = [name[: max(0, len(name) - depth)] for name in parts]
    too_short = {stem[:length] for stem in set(stems) for length in range(len(stem))}
    return [name if stem in too_short else stem for name, stem in zip(parts, stems, strict=True)]


def _could_be_suffix(parts: list[Parts], depth: int) -> bool:
    """Whether dropping so many parts joins some names, and leaves nothing of the suffix behind."""
    stems = _stems(parts, depth)
    endings = {stem[-1] for name, stem in zip(parts, stems, strict=True) if stem and stem != name}
    leaves_a_word = len(endings) == 1 and endings.pop().isalpha()  # such as rep, of rep3
    return not leaves_a_word and len(set(stems)) < len(stems) and _is_plausible(stems)


def _is_plausible(stems: list[Parts]) -> bool:
    """Whether there are several stems, and most rows have one that few others share."""
    groups = group_equal(stems)
    typical_size = np.median(np.bincount(groups)[groups]) if any(stems) else np.inf
    return bool(groups.any() and typical_size <= _MOST_SCANS)


def _is_plain(parts: list[Parts], stems: list[Parts], groups: Indices) -> bool:
    """Whether names leave no doubt: a few suffixes recur under many or numbered stems."""
    sizes = np.bincount(groups)
    suffixes = {name[len(stem) :] for name, stem in zip(parts, stems, strict=True)}
    if len(suffixes) > 2 * sizes.max():
        return False
    scans = np.median(sizes[sizes > 1])
    is_numbered = _are_numbered(stems)
    if len(sizes) > _HANDFUL:
        return bool(scans <= (_SEVERAL_SCANS if is_numbered else _FEW_SCANS))
    return bool(is_numbered and scans <= _FEW_SCANS)


def _are_numbered(stems: Sequence[Parts]) -> bool:
    return bool(np.mean([any(part[-1].isdigit() for part in stem) for stem in stems]) > 0.5)
