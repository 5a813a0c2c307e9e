"""When a new result may take the place of the one in its folder."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from aeq_bench_dataset.errors import listing
from aeq_bench_dataset.files.writing import write_whole
from aeq_bench_dataset.instance import Data
from aeq_bench_dataset.sources import crema

from .. import results
from ..migrations import has_fingerprint
from ..replies import Replies
from ..replies.run_record import Location
from ..results import Result
from ..runtime.cache import key_of

# The mark that `claimed` leaves. It holds a hash of where the replies were, which is no part of the result.
_ORIGIN = ".aeq-result"


@dataclass(frozen=True)
class Newcomer:
    """What is about to be scored."""

    path: Path
    replies: Replies
    data: Data
    judge: str
    name: str | None


def make_way(out: Path, new: Newcomer, *, overwrite: bool) -> None:
    """Unasked, a result gives way only to one of the same system and judge, on the same data or on more."""
    origin = key_of(Location.of(new.path.resolve(), out).relative)
    if (out / results.SUMMARY).exists() and not overwrite:
        earlier, same_path = results.load(out), (out / _ORIGIN).read_bytes() == origin.encode()
        if differences := [*_other_system(earlier, new, same_path), *_other_scoring(earlier, new)]:
            advice = "Name another --out, or give --overwrite to replace it."
            raise listing(f"{out} holds another result, which is left alone", differences, advice)
    write_whole(out / _ORIGIN, origin)


def _other_system(earlier: Result, new: Newcomer, same_path: bool) -> list[str]:
    if (then := earlier.summary.run) and (now := new.replies.run):
        changed = (key for key in then if key in now and then[key] != now[key])
        return [f"the system's {key} was {then[key]!r} and is now {now[key]!r}" for key in changed]
    if same_path or (new.name and new.name == earlier.summary.name):
        return []
    given = {id_: reply.hash for id_, reply in new.replies.by_id.items()}
    answered = [item for item in earlier.items if item.invalid_reason != "missing"]
    lost = sum(given.get(item.id) != item.reply_hash for item in answered)
    return [f"{lost} of its {len(answered)} replies are not in {new.path}"] if lost else []


def _other_scoring(earlier: Result, new: Newcomer) -> list[str]:
    differences, data = [], new.data
    if earlier.summary.signature.judge != new.judge:
        differences.append(f"the judge was {earlier.summary.signature.judge} and is now {new.judge}")
    same = replace(data, instances=tuple(one for one in data.instances if one.id in earlier.data.by_id))
    if not has_fingerprint(same, earlier.data.fingerprint):
        differences.append(f"it is on other data: {len(earlier.items)} instances of {earlier.data.name}")
        if (revision := crema.revision_of(earlier.data)) not in (None, crema.revision_of(data)):
            differences.append(f"its scenes are those of --revision {revision}")
    return differences
