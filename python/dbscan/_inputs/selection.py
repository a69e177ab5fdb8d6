"""The arguments that choose clusters from a hierarchy."""

import math
from typing import Literal, NamedTuple, get_args

import numpy as np

from dbscan._inputs.errors import InputTypeError, InputValueError, show
from dbscan._inputs.settings import Settings, as_float, check_choice, check_count

type Method = Literal["eom", "leaf"]
METHODS: tuple[str, ...] = get_args(Method.__value__)


class SelectionRule(NamedTuple):
    min_cluster_size: int
    method: str = "eom"
    min_eps: float = 0.0
    max_cluster_size: float = math.inf
    allow_single_cluster: bool = False


def check_rule(
    settings: Settings,
    min_cluster_size: object,
    method: object,
    min_eps: object,
    max_cluster_size: object,
    allow_single_cluster: object,
) -> SelectionRule:
    if not isinstance(allow_single_cluster, bool | np.bool_):
        reason = f"must be True or False, not {show(allow_single_cluster)}"
        raise InputTypeError("allow_single_cluster", reason)
    if not 0 <= (eps := as_float(min_eps, "min_eps")) < math.inf:
        raise InputValueError("min_eps", f"must be finite and not negative, not {show(min_eps)}")
    return SelectionRule(
        check_count(min_cluster_size, "min_cluster_size"),
        check_choice(method, "method", METHODS),
        eps and settings.check_eps(eps, "min_eps"),
        math.inf if max_cluster_size is None else check_count(max_cluster_size, "max_cluster_size"),
        bool(allow_single_cluster),
    )
