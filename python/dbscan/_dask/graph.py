"""A task graph under construction, with an all-to-all exchange of messages between its tasks."""

import math
from collections.abc import Callable, Sequence
from itertools import chain
from operator import getitem
from typing import Any, TypeAlias, TypeVar

import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import List, Task, TaskRef
from dask.typing import Key

T = TypeVar("T")

# Messages by (sender, receiver). An empty message is left out.
Mail: TypeAlias = dict[tuple[int, int], T]
HOME = -1  # The receiver of what a sender keeps for a later step.

# With more pairs of a sender and a receiver than this, mail goes through relays. That moves the
# data twice, but takes about 2 n^1.5 tasks and not n^2.
MOST_DIRECT = 10_000


def opened(inbox: Sequence[Mail[T]]) -> dict[int, T]:
    """One receiver's messages by sender, in the senders' order."""
    return {sender: message for (sender, _), message in sorted(_pooled(inbox).items())}


class Graph:
    def __init__(self, token: str, inputs: Sequence[Any]) -> None:
        self.token, self.inputs = token, inputs
        self.tasks: dict[Key, Task] = {}

    def name(self, step: str) -> str:
        return f"dbscan-{step}-{self.token}"

    def array(self, step: str, sizes: Sequence[int]) -> da.Array:
        """The int64 results of a step's tasks, as the chunks of one array."""
        layers = HighLevelGraph.from_collections(self.name(step), self.tasks, self.inputs)
        return da.Array(layers, self.name(step), (tuple(sizes),), meta=np.empty(0, np.int64))

    def add(
        self,
        step: str,
        index: int | tuple[int, int],
        function: Callable[..., Any],
        *arguments: Any,
        after: TaskRef | None = None,
    ) -> TaskRef:
        """Add a task. Each `TaskRef` among the arguments, or in a list there, is an input."""
        key = (self.name(step), *(index if isinstance(index, tuple) else (index,)))
        inputs = (List(*item) if isinstance(item, list) else item for item in arguments)
        self.tasks[key] = Task(key, _call, after, function, *inputs)
        return TaskRef(key)

    def split(
        self,
        step: str,
        wholes: Sequence[TaskRef],
        choices: Sequence[Sequence[Any]],
        pick: Callable[[Any, Any], Any] = getitem,
    ) -> tuple[list[list[TaskRef]], TaskRef]:
        """Take each whole apart, into `pick(whole, choice)` for each of its choices.

        Also returns a barrier, which some later task must wait for. Left alone, Dask would
        pick each piece only when it is needed, and so read a spilled whole once for every piece.
        Priorities cannot prevent this, because Dask drops them when it optimises an array.
        """
        pieces = [
            [self.add(step, (i, j), pick, whole, choice) for j, choice in enumerate(choices[i])]
            for i, whole in enumerate(wholes)
        ]
        gates = [self.add(f"{step}-gate", i, _wait, row) for i, row in enumerate(pieces)]
        return pieces, self.add(f"{step}-barrier", 0, _wait, gates)

    def exchange(
        self, step: str, outboxes: Sequence[TaskRef], receivers: int
    ) -> tuple[list[list[TaskRef]], list[TaskRef]]:
        """Deliver `Mail`. Returns each receiver's inbox, and what each sender addressed `HOME`."""
        direct = len(outboxes) * receivers <= MOST_DIRECT
        districts = _groups(receivers, 1 if direct else math.isqrt(receivers))
        choices = [[*districts, range(HOME, HOME + 1)]] * len(outboxes)
        sacks, barrier = self.split(step, outboxes, choices, _mail_to)
        kept = [row.pop() for row in sacks]
        if direct:
            return [[barrier, *column] for column in zip(*sacks, strict=True)], kept

        relays, rounds = [], []
        for i, senders in enumerate(_groups(len(outboxes), math.isqrt(len(outboxes)))):
            for j, district in enumerate(districts):
                arrivals = [sacks[sender][j] for sender in senders]
                relays.append(self.add(f"{step}-relay", (i, j), _pooled, arrivals, after=barrier))
                rounds.append([range(receiver, receiver + 1) for receiver in district])
        pieces, barrier = self.split(f"{step}-relayed", relays, rounds, _mail_to)
        inboxes = [[barrier] for _ in range(receivers)]
        for stop, piece in zip(chain(*rounds), chain(*pieces), strict=True):
            inboxes[stop.start].append(piece)
        return inboxes, kept


def _call(_after: object, function: Callable[..., T], *arguments: Any) -> T:
    return function(*arguments)


def _groups(count: int, size: int) -> list[range]:
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


def _mail_to(mail: Mail[T], receivers: range) -> Mail[T]:
    return {address: message for address, message in mail.items() if address[1] in receivers}


def _pooled(sacks: Sequence[Mail[T]]) -> Mail[T]:
    return {address: message for sack in sacks for address, message in sack.items()}


def _wait(_inputs: object) -> Mail[Any]:
    """A barrier's value is empty mail, so that it can stand in an inbox."""
    return {}
