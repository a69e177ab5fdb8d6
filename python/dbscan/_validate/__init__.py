"""The one place where what users pass is checked, and put into the form that the engine reads.

The engine checks what takes a pass over the data: NaN, infinity, latitudes and graph structure.
"""
