"""CSV, TSV and tables separated by spaces.

Every line of such a file is a title, a comment, the header, a row or an error. The first lines
settle which is which (`lines`, `layout`), and DuckDB then parses all the rows (`file`,
`reader`).
"""
