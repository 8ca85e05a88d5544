"""The optional parts of an installation."""

from pathlib import Path


def how_to_install(extra: str) -> str:
    in_checkout = (Path(__file__).parents[3] / "Makefile").is_file()
    return f"make install EXTRAS={extra}" if in_checkout else f"pip install 'meno-tutor[{extra}]'"
