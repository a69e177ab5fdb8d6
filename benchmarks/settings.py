"""The command's options, as every suite sees them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

QUICK_ROWS = 2_000


@dataclass(frozen=True)
class Settings:
    cache: Path
    data: Path | None
    chart: Path
    workloads: list[str]
    peers: list[str]
    cap: float
    cpp: bool
    quick: bool

    @property
    def budget(self) -> float:
        """A call is repeated until it has had this many seconds."""
        return 0.02 if self.quick else 0.7

    def rows(self, full: int) -> int:
        return min(full, QUICK_ROWS) if self.quick else full

    def choose[Case](self, cases: Mapping[str, Case]) -> dict[str, Case]:
        """The cases that --workloads names, or all of them."""
        for name in self.workloads:
            if name not in cases:
                raise SystemExit(f"--workloads has {name!r}; choose from: {', '.join(cases)}")
        return {name: cases[name] for name in self.workloads or cases}
