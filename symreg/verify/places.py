"""Where something was typed, in words."""


def part_name(cell: int | None, page: int | None) -> str:
    """The part of a file in which lines are counted, if they are not counted through."""
    return f"cell {cell}" if cell else f"page {page}" if page else ""


def place_of(file: str, line: int, cell: int | None, page: int | None) -> str:
    return ":".join(filter(None, (file, part_name(cell, page), str(line))))
