"""The names that an embedded font gives its glyphs, by their codes."""

import re
import struct

_BUILT_IN_NAME = re.compile(rb"dup (\d+) ?/(\w+) put")
_STANDARD_NAMES = 258  # which TrueType does not spell out; those glyphs all have a Unicode text


def type1_names(program: bytes) -> dict[int, str]:
    return {int(code): name.decode() for code, name in _BUILT_IN_NAME.findall(program)}


def truetype_names(program: bytes) -> dict[int, str]:
    """Only as macOS writes them when it converts TeX's fonts: one run of codes, and names in a table of format 2."""

    def shorts(start: int, count: int) -> tuple[int, ...]:
        return struct.unpack_from(f">{count}H", program, start)

    try:
        entries = (struct.unpack_from(">4s4xII", program, 12 + 16 * at) for at in range(shorts(4, 1)[0]))
        tables = {tag: (start, start + length) for tag, start, length in entries}
        (cmap, _), (post, end) = tables[b"cmap"], tables[b"post"]
        kind, _, _, first, count = shorts(run := cmap + struct.unpack_from(">I", program, cmap + 8)[0], 5)
        if (kind, shorts(post, 1)[0]) != (6, 2):
            return {}
        numbers = shorts(post + 34, shorts(post + 32, 1)[0])
        names, at = [""] * _STANDARD_NAMES, post + 34 + 2 * len(numbers)
        while at < end:
            names.append(program[at + 1 : at + 1 + program[at]].decode("latin-1"))
            at += 1 + program[at]
        return {code: names[numbers[glyph]] for code, glyph in enumerate(shorts(run + 10, count), first)}
    except (struct.error, LookupError):
        return {}
