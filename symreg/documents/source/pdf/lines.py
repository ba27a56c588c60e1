"""Finding the baselines among boxes, and giving each box its scripts and limits."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from string import ascii_letters

from symreg.documents.source.pdf.boxes import (
    BARS,
    BIG_OPERATORS,
    CLOSERS,
    EQUATION_NUMBER,
    GAP,
    OPENERS,
    OPERATOR_NAMES,
    SMALLER,
    SPACE,
    TINY,
    UNKNOWN,
    Box,
    Face,
    Line,
    centred_start,
    gap,
    letters_as_math,
    spelling,
    split_at_gaps,
    words,
)
from symreg.documents.source.rows import RELATIONS
from symreg.notation.vocabulary import WORD_NAMES

# People leave out the backslash of \tr, or the \text around a word, and then its letters are set as a product.
_SPACED_NAMES = sorted(map(" ?".join, OPERATOR_NAMES), reverse=True)
_SPACED_WORDS = sorted((" ".join(name) for name in WORD_NAMES if len(name) > 2), reverse=True)
_ITALIC_NAME = re.compile(
    rf"(?<![^\W\d])(?<!\\)(?:(?:{'|'.join(_SPACED_NAMES)})(?= ?[(\[])|d?l o g|d?l n|e x p|de t|t r(?= [A-Z\\])"
    r"|(?:[A-Z] )?(?:d?[a-z] ){3,}d?[a-z]|[A-Z] [a-z] [a-z](?=\()"
    rf"|{'|'.join(_SPACED_WORDS)})(?![A-Za-z])"
)
_AFTER_A_FACTOR = re.compile(r"^([b-z])(?=(?:sin|cos|tanh?|log|ln|exp)$)")  # asin is a name
_THOUSANDS = re.compile(r"(?<=\d) , (?=\d{3}(?!\d))")
_COUNTED_WORDS = re.compile(r"^(\d+) \\text\{(?=[^{}]+\} =)")  # "3 red = …" names something, and is no equation for 3
_ANGLE = re.compile(r"< (?=[^<>=]+,[^<>=]+> [-+=] )")  # 2<x, y> + 1 is an inner product, and so it is typed
_RECURRING = re.compile(r"\\(?:overline|bar|dot)\{[\d ]+\}")  # digits that recur would pass for a mean
_BUILT = (r"\frac", r"\binom", r"\begin", r"\sqrt", r"\}")
_ONE_SIGN = (":=", "=:", "<=", "==", "''", ".*", "||")
_THIN = 0.2  # a little more than the space before a \left(
_LIKE_OPERATORS = re.compile("[ΣΠ]")  # typed, these may be a sum and a product; typeset, they are letters
_BOLD_NUMBER = re.compile(r"^(- )?\\mathbf\{([01])\}$")  # the script of a bold letter, and no vector
_LONGEST_LIMIT = 16  # boxes
_WITH_LIMITS = (*BIG_OPERATORS, "min", "max", "argmin", "argmax", "lim", "sup", "inf", "Pr", r"\mathbb{E}")


@dataclass
class _Growing:
    boxes: Line
    y: float
    size: float
    top: float
    bottom: float
    latest: Box  # a box or a script

    def takes_on_baseline(self, box: Box) -> bool:
        is_loose = box.is_loose or all(each.is_loose for each in self.boxes)
        return abs(box.y - self.y) < (0.55 if is_loose else 0.13) * self.size and (
            SMALLER < box.size / self.size < 1 / SMALLER or (abs(box.y - self.y) < 0.02 * self.size)
        )

    def takes_as_script(self, box: Box) -> bool:
        base, size = self.boxes[-1], self.size
        is_bracket = base.text in (*CLOSERS, *BARS)
        # A font does not say how tall a bracket is, but it is as tall as what it holds, and wider if enlarged.
        spare = 0.8 * size * (is_bracket and base.right - base.left > 0.44 * size)
        top, bottom = (self.top + spare, self.bottom - spare) if is_bracket else (base.top, base.bottom)
        scripts = (*base.upper, *base.lower)
        top = max(top, *(each.top for each in (base, *scripts)))
        bottom -= (0.55 if base.text in BIG_OPERATORS else 0.45 if size < TINY else 0.25) * size
        bottom = min((bottom, base.bottom, *(each.bottom - 0.25 * each.size for each in scripts)))
        is_letter = not is_bracket and not base.text.startswith(r"\frac")  # which may lean to the right
        room = (
            0.6
            if base.text == "∫"
            else 0.4
            if scripts or (box.y > self.y and is_letter)
            else 0.2
            if is_letter
            else 0.14
        )
        is_beside = base.right - (0.75 if base.text == "∫" else 0.3) * size < box.left < base.end + room * size
        is_beside &= base.text not in OPENERS and not (base.text.startswith(r"\frac") and box.y < self.y)
        is_smaller = box.size < SMALLER * base.size or (size < TINY and box.size <= size * 1.01)
        is_smaller &= bool(scripts) or base.is_loose or abs(box.y - base.y) > 0.02 * size  # as small capitals are
        slack = 0.15 * size * (base.text in BARS or base.text.startswith(r"\begin"))  # drawn beyond what they hold
        top += 0.2 * size * (box.order == base.order + 1)  # an exponent is raised to make room for a deep fraction
        return is_smaller and is_beside and bottom - slack <= box.y <= top + slack

    def add_script(self, box: Box) -> None:
        base = self.boxes[-1]
        # The i of e^{z_i} may stand as low as the baseline, and goes with the z.
        larger = [
            each for each in (*base.upper, *base.lower) if box.size < SMALLER * each.size and each.left < box.left
        ]
        owner = min(larger, key=lambda each: (each.order > box.order, abs(each.order - box.order)), default=None)
        is_upper = any(each is owner for each in base.upper) if owner and box.left > base.right + 1 else box.y > self.y
        (base.upper if is_upper else base.lower).append(box)

    def add(self, box: Box) -> None:
        if all(each.is_loose for each in self.boxes) or box.size * SMALLER > self.size:
            self.y, self.size = box.y, box.size
        self.boxes.append(box)
        self.top, self.bottom = max(self.top, box.top), min(self.bottom, box.bottom)


def lines_of(boxes: Sequence[Box]) -> list[Line]:
    """From top to bottom."""
    growing: list[_Growing] = []
    limits = _limits(boxes)
    for box in sorted(boxes, key=lambda box: (box.left, -box.size)):
        box = replace(box, upper=[], lower=[])
        near = [line for line in growing if abs(line.y - box.y) < 4 * line.size]
        options = [(line, False) for line in near if line.takes_on_baseline(box)]
        options += [
            (line, True)
            for line in near
            if line.takes_as_script(box) and (box.order not in limits or line.size < limits[box.order])
        ]
        if not options:
            growing.append(_Growing([box], box.y, box.size, box.top, box.bottom, box))
            continue
        line, is_script = min(options, key=lambda option: _distance(box, *option))
        (line.add_script if is_script else line.add)(box)
        line.latest = box
    growing.sort(key=lambda line: -line.y)
    return _with_limits(growing)


def _limits(boxes: Sequence[Box]) -> dict[int, float]:
    """What is painted with an operator, right above or below it, is no script of a row near by. Each has its size."""
    return {
        box.order: SMALLER * operator.size
        for at, operator in enumerate(boxes)
        if operator.text in BIG_OPERATORS and operator.text != "∫"
        for box in _limits_of(operator, boxes[max(at - _LONGEST_LIMIT, 0) : at], boxes[at + 1 : at + _LONGEST_LIMIT])
    }


def _limits_of(operator: Box, before: Sequence[Box], after: Sequence[Box]) -> Iterator[Box]:
    def is_off_the_line(box: Box) -> bool:
        return 0.8 < abs(box.y - operator.y) / operator.size < 1.6

    for box in (*before[-3:], *after[:4]):
        if box.left < operator.right - 1 and operator.left < box.right and is_off_the_line(box):
            yield box
    # A limit that is wider than its operator may start where the script of a tall bracket before it would.
    for side in (before[::-1], after):
        run = list(takewhile(lambda box: is_off_the_line(box) and box.size < SMALLER * operator.size, side))
        yield from centred_start(run, operator.middle, 0.24 * operator.size)


def _distance(box: Box, line: _Growing, is_script: bool) -> tuple[bool, int, bool]:
    is_far = box.left - line.boxes[-1].end > 0.45 * line.size and box.size < SMALLER * max(line.size, 9)
    is_on_line = not is_script and box.size > SMALLER * line.size
    return is_far, abs(line.latest.order - box.order), not is_on_line and not is_script


def _with_limits(growing: list[_Growing]) -> list[Line]:
    """Small type that is centred above or below an operator is its limit. Any other spoils what it stands at."""
    for small in growing:
        larger = (line for line in growing if line.boxes and small.size < SMALLER * line.size)
        if hosts := [line for line in larger if -1.9 < (line.y - small.y) / line.size < 2.7]:
            clusters = split_at_gaps(small.boxes, 0.22)
            # A limit is painted with its operator, though it may be centred under one of the row above as well.
            hosts.sort(key=lambda host: min(abs(box.order - small.boxes[0].order) for box in host.boxes))
            left = [cluster for cluster in _regrouped(clusters, hosts) if not _spoils(cluster, hosts)]
            small.boxes = [box for cluster in left for box in cluster]
    found = [line for line in growing if line.boxes]
    rows = [line for line in found if not EQUATION_NUMBER.fullmatch(spelling(line.boxes))]
    for above, below in ((line, lower) for at, line in enumerate(rows) for lower in rows[at + 1 : at + 5]):
        # Rows as close as this are the cases of one formula, or parts of something that was not recognised.
        distance = (above.y - below.y) / min(above.size, below.size)
        is_a_mark = all(box.text == UNKNOWN for box in above.boxes) and distance < 2
        if is_a_mark or (distance < 0.8 and _overlap(above.boxes, below.boxes)):
            for box in (*above.boxes, *below.boxes):
                if box.text == "=":
                    box.text = f"{UNKNOWN} = {UNKNOWN}"
                elif box.face is Face.MATH and box.text not in RELATIONS and "=" not in box.text:
                    box.text, box.upper, box.lower = UNKNOWN, [], []
    return [line.boxes for line in found]


def _overlap(first: Line, second: Line) -> bool:
    margin = 2 * first[0].size
    return first[0].left < second[-1].end + margin and second[0].left < first[-1].end + margin


def _regrouped(clusters: list[Line], hosts: Sequence[_Growing]) -> list[Line]:
    """Gives each run of clusters to the operator that it is centred on, and returns the others."""
    left = []
    while clusters:
        runs = (
            [box for cluster in clusters[:count] for box in cluster] for count in range(1, min(len(clusters), 12) + 1)
        )
        count = next((count for count, run in enumerate(runs, 1) if any(_give(run, host) for host in hosts)), 0)
        left += [] if count else clusters[:1]
        clusters = clusters[count or 1 :]
    return left


def _give(limit: Line, host: _Growing) -> bool:
    middle, is_upper = (limit[0].left + limit[-1].end) / 2, limit[0].y > host.y
    units = words(host.boxes)
    for before, word in pairwise([units[0], *units]):
        text, last = spelling(word), word[-1]
        starts = (word[0].left, (before if spelling(before) in ("arg", "lim") else word[-3:])[0].left)
        slack = 0.5 if text == "∫" else 0.12  # its limits lean as it does
        is_centred = any(abs((start + last.right) / 2 - middle) < slack * host.size for start in starts)
        if is_centred and abs(last.order - limit[0].order) < 60:
            is_next_row = last.lower and not is_upper and limit[0].order == max(box.order for box in last.lower) + 1
            is_first_row = not (last.upper if is_upper else last.lower) and host.y - limit[0].y < 1.9 * host.size
            is_operator = last.face is Face.UPRIGHT and len(word) > 2 and limit[0].order == last.order + 1  # prox
            if (is_operator or text in (*_WITH_LIMITS, "‖")) and (is_first_row or is_next_row):
                (last.upper if is_upper else last.lower).extend(_flat(limit))
                return True
            if text in "=≤≥⟹⇒" and is_upper:  # a reason, or the word "def"
                last.text = ":=" if spelling(limit) in ("def", "Δ", "△") else text
                return True
    return False


def _flat(line: Line) -> Line:
    return [each for box in line for each in (box, *box.upper, *box.lower)]


def _spoils(cluster: Line, hosts: Sequence[_Growing]) -> bool:
    for host in hosts:
        touched = [box for box in host.boxes if box.left - 3 < cluster[-1].end and cluster[0].left < box.end + 3]
        for box in touched:
            is_part = abs(box.order - cluster[0].order) < 12 + len(cluster) and box.bottom - box.size < cluster[0].y
            if (
                is_part
                and (box.face is Face.MATH or box.upper or box.lower)
                and abs(host.y - cluster[0].y) < (box.height + 0.4) * host.size
            ):
                box.text += f" {UNKNOWN}"
                return True
    return False


def one_formula(lines: Sequence[Line]) -> str:
    return formula(lines[0]) if len(lines) == 1 else UNKNOWN


def formula(line: Line) -> str:
    """The LaTeX of boxes on one baseline."""
    text = ""
    units = words(line)
    bold = "".join(box.text if box.face is Face.BOLD else " " for box in line)
    is_all_bold = re.search(r"[2-9]|\d\.?\d", bold)  # a number in bold, so no 𝟏 is meant
    for at, word in enumerate(units):
        after = units[at + 1][0] if at + 1 < len(units) else None
        base = word[0].text if is_all_bold and word[0].text.isdigit() else letters_as_math(word)
        if after and after.text == "(" and gap(word[-1], after) < _THIN:
            base = base.replace(r"\text{", r"\mathrm{", word[0].is_text_letter)  # a function, and no remark
        base = rf"\overset{{{word[0].reason}}}{{{base}}}" if word[0].reason else base
        text += _with_scripts(base, word[-1]) + (_space(word, after) if after else "")
    text = _ITALIC_NAME.sub(lambda name: _AFTER_A_FACTOR.sub(r"\1 ", name[0].replace(" ", "")), text)
    text = re.sub(f"{UNKNOWN}(?: {UNKNOWN})+", UNKNOWN, text)
    text = re.sub(r"(\\text\{[^{}]+)\} \\text\{(?=[^{}]+\}(?![_^]| \())", r"\1 ", text)
    text = _LIKE_OPERATORS.sub(lambda letter: {"Σ": r"\Sigma", "Π": r"\Pi"}[letter[0]], text)
    text = _RECURRING.sub(UNKNOWN, text)
    text = _COUNTED_WORDS.sub(r"\\text{\1 ", text)
    text = _ANGLE.sub("<", text) if "<" in text else text.replace("> =", ">=")
    return _THOUSANDS.sub(",", text)


def _space(word: Line, after: Box) -> str:
    """The reader goes by spaces: x[i] is an entry, log 2π is log(2π), and log (x)² may square x. So they are kept."""
    last, space = word[-1], gap(word[-1], after)
    has_scripts = bool(last.upper or last.lower)
    if space > GAP and not any(box.text in (*BIG_OPERATORS, "=") for box in (last, after)):
        return r" \quad "
    if "." in (last.text, after.text) and space < SPACE:  # the 1 of (a).1 is a factor, and that of a .1 a tenth
        return ""
    if after.text == "!" or (last.text + after.text in _ONE_SIGN and not has_scripts):
        return ""
    is_name = last.text.isalpha() or (last.text.endswith("}") and not last.text.startswith(_BUILT))
    if after.text in "([":
        is_function = len(word) > 2 or spelling(word) in (*OPERATOR_NAMES, "d")
        is_apart = space > SPACE or after.is_loose if is_function else after.text == "[" and space > _THIN
        return " " * (is_apart or not is_name)
    if has_scripts or space >= SPACE:
        return " "
    is_letter = len(after.text) == 1 and after.text.isalpha() and (after.face is not Face.UPRIGHT)
    is_number = {last.text, after.text} <= {*"0123456789."} or (last.text.isdigit() and is_letter)
    is_numbered = len(word) == 1 and last.text in ascii_letters and after.text.isdigit() and after.face is not Face.BOLD
    is_differential = last.text == "d" and len(after.text) == 1 and after.text.isalpha() and space < 0.12
    return " " * (not (is_number or is_numbered or is_differential))


def _with_scripts(base: str, box: Box) -> str:
    """The T of {x^{(i)}}^T is as large as the script before it, and a little higher."""
    script = sorted(box.upper, key=lambda each: each.left)
    for at, each in enumerate(script):
        is_raised = 0.13 < (each.y - script[0].y) / each.size < 0.5 and each.size == script[0].size > TINY
        is_raised &= not (each.is_loose or script[0].is_loose)
        if is_raised and each.left > max(other.end for other in (*script[:at], *box.lower)) - 0.1:
            inner = base + _scripts(replace(box, upper=script[:at]))
            return f"{{{inner}}}^{{{one_formula(lines_of(script[at:]))}}}"
    return base + _scripts(box)


def _scripts(box: Box) -> str:
    lower, upper = (one_formula(lines_of(script)) if script else "" for script in (box.lower, box.upper))
    if box.text in BIG_OPERATORS and len(rows := lines_of(box.lower)) == 2:
        lower = rf"\substack{{{formula(rows[0])} \\ {formula(rows[1])}}}"
    lower, upper = (_BOLD_NUMBER.sub(r"\1\2", script) for script in (lower, upper))
    lower, upper = (r"\parallel" if script == "‖" else script for script in (lower, upper))
    power = upper.lstrip("' ")
    return (lower and f"_{{{lower}}}") + upper.removesuffix(power).strip() + (power and f"^{{{power}}}")
