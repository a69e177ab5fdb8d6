"""The lines that tell the user what was read, found and written."""

from dbscan._cli.columns import abridge
from dbscan._cli.fitting import Fit, flag
from dbscan._cli.labels import Additions
from dbscan._cli.options import Options, is_span
from dbscan._cli.source import Source
from dbscan._inputs.errors import Option


def report(source: Source, found: Fit, added: Additions, options: Options) -> list[str]:
    result, notes = found.result, list(dict.fromkeys(source.notes))
    rows = f"{source.n_rows:,}"
    if len(source.files) > 1:
        rows += f" in {len(source.files):,} files"
    if source.chosen is not None:
        rows += f", of which --where chose {len(result.labels):,}"
    setting = f"eps: {result.eps:g}{' m' * (result.metric == 'geo')}"
    if options.hdbscan:
        setting = f"HDBSCAN with min-cluster-size: {options.min_cluster_size}"
    elif result.metric == "geo" and result.eps >= 1000:
        setting = f"eps: {result.eps / 1000:g} km"
    least = f"min-pts: {result.min_pts}"
    if options.min_stay is not None:
        least = f"min-stay: {result.min_pts}{' s' * is_span(options.min_stay)}"
    new = [column.name for column in added.columns]
    if new[0] != "cluster":
        notes.append(f"the input has a column of the same name; the new ones are {', '.join(new)}")

    def word(option: Option) -> str:
        return "--min-stay" if options.min_stay and option.name == "min_pts" else flag(option)

    names = (options.output, options.summary, options.plot)
    saved = [name for name in names if name and name != "-"]
    written = " and ".join(filter(None, [", ".join(saved[:-1]), *saved[-1:]]))
    return [
        f"Rows: {rows}; columns: {abridge(found.axes, 8)}",
        f"Metric: {result.metric}; {setting}; {least}",
        *(f"Note: {note}" for note in notes),
        *result._findings(word),
        *([f"Wrote {written}"] if saved else []),
        *([] if options.output else ["Add -o labelled.csv to save the labels."]),
    ]
