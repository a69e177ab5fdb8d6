"""The version check that every pickled result makes when it is opened."""


def check_format(kind: str, version: int, newest: int) -> None:
    if version > newest:
        raise ValueError(
            f"this {kind} was stored in format {version}, and this release reads only up to "
            f"{newest}; upgrade to the release that stored it, or a later one"
        )
