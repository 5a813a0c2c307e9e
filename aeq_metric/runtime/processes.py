"""The processes of an `accelerate launch` or `mpirun`: each takes a share of the work, and all see every outcome."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

from aeq_bench_dataset.errors import InputError

# One process can wait for another's whole share; the usual half hour would end a long job.
PATIENCE = timedelta(days=2)
_WORLD_SIZES = ("WORLD_SIZE", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE")
_RANKS = ("RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK")
# accelerate's and torchrun's.
PORT = "29500"

Thing = TypeVar("Thing")


@dataclass(frozen=True)
class Processes:
    rank: int
    count: int

    @property
    def leads(self) -> bool:
        """Only the first process writes and prints, so the others need no shared disk for the output."""
        return self.rank == 0

    def share(self, work: Sequence[Thing]) -> Sequence[Thing]:
        return work[self.rank :: self.count]

    def each(self, task: Callable[[], Thing]) -> list[Thing]:
        """Every process's outcome of `task`. Bad input or a full disk in one stops them all."""
        if self.count == 1:
            return [task()]
        import torch.distributed

        try:
            outcome: Any = task()
        except (InputError, OSError) as error:
            outcome = error
        outcomes: list[Any] = [None] * self.count
        torch.distributed.all_gather_object(outcomes, outcome)
        for outcome in outcomes:
            if isinstance(outcome, Exception):
                raise outcome
        return outcomes


ALONE = Processes(0, 1)


@contextmanager
def launched() -> Iterator[Processes]:
    """Only commands call this: in a training job, a metric must not wait for the other processes."""
    if all(int(os.environ.get(name) or 1) <= 1 for name in _WORLD_SIZES):
        yield ALONE
        return
    import torch.distributed
    from accelerate.utils import get_cpu_distributed_information

    world = get_cpu_distributed_information()
    if not os.environ.keys() & set(_RANKS):
        raise InputError(
            f"the environment names {world.world_size} processes but not this one's RANK; "
            "start them with `accelerate launch` or `mpirun`, or unset WORLD_SIZE"
        )
    # MPI says how many processes there are, but not where they meet.
    if not os.environ.get("MASTER_ADDR") and world.local_world_size != world.world_size:
        raise InputError(
            f"{world.world_size} processes that may be on several machines need a place to meet; "
            "export MASTER_ADDR, the first machine's name, to all of them"
        )
    for name, usual in (
        ("MASTER_ADDR", "127.0.0.1"),
        ("MASTER_PORT", PORT),
        ("LOCAL_RANK", world.local_rank),
    ):
        os.environ[name] = os.environ.get(name) or str(usual)
    try:
        # Only Python objects are exchanged, so Gloo serves on GPUs too.
        torch.distributed.init_process_group(
            "gloo", timeout=PATIENCE, rank=world.rank, world_size=world.world_size
        )
    except (RuntimeError, ValueError) as error:
        raise InputError(
            f"the processes cannot meet at {os.environ['MASTER_ADDR']}:{os.environ['MASTER_PORT']}; "
            f"check MASTER_ADDR, or export a free MASTER_PORT: {str(error).splitlines()[0]}"
        ) from error
    try:
        yield Processes(world.rank, world.world_size)
    finally:
        torch.distributed.destroy_process_group()
