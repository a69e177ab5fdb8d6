"""A task graph under construction, with an all-to-all shuffle of messages between its tasks."""

import math
from collections.abc import Callable, Sequence
from itertools import chain
from operator import getitem
from typing import Any

from dask.task_spec import List, Task, TaskRef
from dask.typing import Key

# The key is (sender, receiver). An empty message is left out.
type Messages[T] = dict[tuple[int, int], T]
KEPT = -1  # In place of a receiver, this marks what a sender keeps for a later step.

# With more pairs of a sender and a receiver than this, a shuffle has two stages. That moves the
# data twice, but takes about 2 n^1.5 tasks and not n^2.
MAX_DIRECT = 10_000


def by_sender[T](received: Sequence[Messages[T]]) -> dict[int, T]:
    """One receiver's messages, in the order of their senders."""
    return {sender: message for (sender, _), message in sorted(_union(received).items())}


class TaskGraph:
    def __init__(self, token: str) -> None:
        self.token = token
        self.tasks: dict[Key, Task] = {}

    def name(self, step: str) -> str:
        return f"dbscan-{step}-{self.token}"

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
        results: Sequence[TaskRef],
        choices: Sequence[Sequence[Any]],
        pick: Callable[[Any, Any], Any] = getitem,
    ) -> tuple[list[list[TaskRef]], TaskRef]:
        """Split each result into pieces: `pick(result, choice)` for each of its choices.

        Also returns a barrier, which some later task must wait for. Without it Dask would pick
        each piece only when it is needed, and so read a spilled result once for every piece.
        Priorities cannot prevent this, because Dask drops them when it optimises an array.
        """
        pieces = [
            [self.add(step, (i, j), pick, result, choice) for j, choice in enumerate(choices[i])]
            for i, result in enumerate(results)
        ]
        done = [self.add(f"{step}-done", i, _wait, row) for i, row in enumerate(pieces)]
        return pieces, self.add(f"{step}-barrier", 0, _wait, done)

    def shuffle(
        self, step: str, senders: Sequence[TaskRef], receivers: int
    ) -> tuple[list[list[TaskRef]], list[TaskRef]]:
        """Deliver the senders' `Messages`. Returns what each receiver gets and each sender kept."""
        direct = len(senders) * receivers <= MAX_DIRECT
        groups = _groups(receivers, 1 if direct else math.isqrt(receivers))
        choices = [[*groups, range(KEPT, KEPT + 1)]] * len(senders)
        outgoing, barrier = self.split(step, senders, choices, _addressed_to)
        kept = [row.pop() for row in outgoing]
        if direct:
            return [[barrier, *column] for column in zip(*outgoing, strict=True)], kept

        # A relay task takes all that one group of senders has for one group of receivers.
        relays, targets = [], []
        for i, sources in enumerate(_groups(len(senders), math.isqrt(len(senders)))):
            for j, group in enumerate(groups):
                incoming = [outgoing[source][j] for source in sources]
                relays.append(self.add(f"{step}-relay", (i, j), _union, incoming, after=barrier))
                targets.append([range(receiver, receiver + 1) for receiver in group])
        pieces, barrier = self.split(f"{step}-relayed", relays, targets, _addressed_to)
        received = [[barrier] for _ in range(receivers)]
        for target, piece in zip(chain(*targets), chain(*pieces), strict=True):
            received[target.start].append(piece)
        return received, kept


def _call[T](_after: object, function: Callable[..., T], *arguments: Any) -> T:
    return function(*arguments)


def _groups(count: int, size: int) -> list[range]:
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


def _addressed_to[T](messages: Messages[T], receivers: range) -> Messages[T]:
    return {address: message for address, message in messages.items() if address[1] in receivers}


def _union[T](pieces: Sequence[Messages[T]]) -> Messages[T]:
    return {address: message for piece in pieces for address, message in piece.items()}


def _wait(_inputs: object) -> Messages[Any]:
    """A barrier's value is no messages, so that it can be listed among a receiver's inputs."""
    return {}
