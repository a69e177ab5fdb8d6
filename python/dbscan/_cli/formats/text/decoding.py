"""From a text file's bytes to the text that DuckDB reads."""

import codecs
import re

import chardet

from dbscan._cli.source import TextStyle

#: A pattern for a quoted cell. An inch mark, as in 5", does not open one.
QUOTED = r'(?<!\w)(?:"[^"]*")+'

# Unicode, and the code pages that Windows saves in.
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1"),
    *(f"cp{page}" for page in (*range(1250, 1259), 874, 932, 949)),
    *("gb18030", "big5hkscs"),
]


def read_text(data: bytes, encoding: str | None) -> tuple[str, TextStyle]:
    """Return the text, and how it was saved."""
    text, style = _decode(data, encoding)
    if not text or text.isspace():
        raise ValueError("the file is empty")
    returns = text.count("\r") if "\r" in text else 0
    if returns and "\r\n" in text[: text.find("\n") + 1]:
        style = style._replace(line_end="\r\n")
    # DuckDB refuses lines of only spaces, and more than one kind of line end.
    mixed = returns and not returns == text.count("\r\n") == text.count("\n")
    if mixed or (" " in text and re.search(r"\n +\r?$", text, re.MULTILINE)):
        untidy = rf"({QUOTED})|(?:\r\n?|\n)(?: +(?![^\r\n]))?"
        text = re.sub(untidy, lambda match: match[1] or "\n", text)
    return text, style


def _decode(data: bytes, encoding: str | None) -> tuple[str, TextStyle]:
    guessed = False
    if encoding is None:
        encoding = chardet.detect(
            data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False
        )["encoding"]
        if encoding is None:
            raise ValueError(
                "the file is not text in a known encoding; pass --encoding, or give a file in one "
                "of the formats that dbscan --help lists"
            )
        encoding = "utf-8" if encoding == "ascii" else encoding
        guessed = not encoding.startswith("utf")
    try:
        text = data.decode(encoding)
    except LookupError:
        raise ValueError(f"--encoding {encoding} is unknown; try utf-8 or cp1252") from None
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding).count("\n") + 1
        raise ValueError(f"line {line} is not {encoding}; pass another --encoding") from None
    encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else codecs.lookup(encoding).name
    return text.removeprefix("\ufeff"), TextStyle(encoding=encoding, encoding_is_guess=guessed)
