"""The input layer: what users pass goes in, and a checked `Problem` for the engine comes out.

It alone knows about missing values, column names, pandas indexes, time zones and large integers.
The functions, the estimators, Dask and the command all go through it.

Handing data in
---------------
A front end passes what it has read to the public functions, or to `problem.check_problem`, and
judges no value itself. A column is a NumPy array, a masked array whose mask marks the nulls, or a
pandas, Polars or Arrow column. A table is a frame of those libraries, or `arrays.Columns`:

>>> import numpy as np
>>> import dbscan
>>> from dbscan._inputs.arrays import Columns
>>> table = Columns(["x", "y"], [np.zeros(3), np.ma.array([0, 1, 0], mask=[0, 0, 1])])
>>> dbscan.cluster(table, 1, 2, nan="noise")
array([ 0,  0, -1])

Each column keeps its own type, so an integer column beside floats or nulls is never rounded. The
names are checked against the metric; `names.latitude_and_longitude` finds those two among many.

The engine finds NaN and impossible angles as it reads, and `values.check_values` then names the
first. A front end that holds its data in pieces can call that on each, and add to `error.row`.

Wording errors
--------------
Every refusal is an `errors.InputError`, and also a ValueError or a TypeError. Its fields say what
is wrong and where. `describe` makes a sentence of them in a front end's own terms, and leaves out
the advice that only a Python program could follow:

>>> from dbscan._inputs.errors import InputError
>>> def flag(option):
...     name = "the input" if option.name == "points" else f"--{option.name}"
...     return name if option.value is None else f"{name} {option.value}"
>>> try:
...     dbscan.cluster(table, 1, 2)
... except InputError as error:
...     print(error.describe(flag, f"line {error.row + 2}, column {error.column_name}"))
the input has a missing value in line 4, column y; remove such rows, or pass --nan noise
"""
