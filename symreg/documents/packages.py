"""What the commands of common packages come to, once colour, size and overlays are left out."""

import re
from collections.abc import Callable

from symreg.documents.text import Text, argument, group_end, option, skip_space

# name: (parameters, body), as in `macros.Macro`.
SHORTHANDS: dict[str, tuple[str, str]] = {
    # Decoration, of which only the content counts
    **dict.fromkeys(
        ("boxed", "Aboxed", "fbox", "mathclap", "mathrlap", "mathllap", "lefteqn"),
        ("m", "#1"),
    ),
    **dict.fromkeys(("eqalign", "displaylines"), ("m", "#1")),
    **dict.fromkeys(("shoveleft", "shoveright", "ensuremath", "mathrel", "mathbin", "mathord"), ("m", "#1")),
    **dict.fromkeys(("textcolor", "colorbox", "mathcolor"), ("omm", "#3")),
    **dict.fromkeys(("cancelto", "class", "cssId", "htmlClass", "href"), ("mm", "#2")),
    **dict.fromkeys(("smash", "bbox"), ("om", "#2")),
    **dict.fromkeys(("phantom", "hphantom", "vphantom", "label", "url", "sout", "index"), ("m", " ")),
    **dict.fromkeys(("hspace", "vspace", "mspace"), ("sm", " ")),
    **dict.fromkeys(("includegraphics", "cite", "todo"), ("om", " ")),
    **dict.fromkeys(("xspace", "protect", "relax", "qedhere", "displaybreak", "allowbreak", "hfill"), ("", " ")),
    "parbox": ("omm", r"\text{ #3 }"),
    "fontsize": ("mm", " "),
    "selectfont": ("", " "),
    "texorpdfstring": ("mm", "#1"),
    # Beamer
    **dict.fromkeys(("only", "uncover", "visible", "alert", "structure", "action"), ("m", "#1")),
    "invisible": ("m", "#1"),
    "alt": ("mm", "#1"),
    "temporal": ("mmm", "#3"),
    "pause": ("o", " "),
    "note": ("om", " "),
    # What the notation does not know of physics, and names that most courses define alike
    **dict.fromkeys(("vb", "vectorbold"), ("sm", r"\mathbf{#2}")),
    **dict.fromkeys(("va", "vectorarrow", "vv"), ("sm", r"\vec{#2}")),
    "vu": ("sm", r"\hat{\mathbf{#2}}"),
    "vdot": ("", r"\cdot"),
    "pqty": ("m", "(#1)"),
    "bqty": ("m", "[#1]"),
    "Bqty": ("m", r"\{#1\}"),
    "vqty": ("m", r"\left| #1 \right|"),
    **dict.fromkeys(("pmqty", "bmqty"), ("m", r"\begin{bmatrix} #1 \end{bmatrix}")),
    **dict.fromkeys(("partialderivative", "pderivative"), ("", r"\pdv")),
    **dict.fromkeys(("derivative", "odv"), ("", r"\dv")),
    **dict.fromkeys(("dif", "diff"), ("", "d")),
    "gradient": ("", r"\nabla"),
    **dict.fromkeys(("qq", "qqtext"), ("sm", r"\quad\text{ #2 }\quad")),
    **{f"q{word}": ("", rf"\quad\text{{ {word} }}\quad") for word in ("and", "if", "for", "since", "let", "then")},
    "qc": ("", r",\quad"),
    "flatfrac": ("", r"\frac"),
    **dict.fromkeys(("R", "RR", "reals", "Reals", "Real"), ("", r"\mathbb{R}")),
}

# Commands whose arguments depend on what follows. Each gives a body, its arguments, and where the call ends.
Call = tuple[str, list[Text], int]


def _groups(text: Text, at: int, most: int) -> tuple[list[Text], int]:
    found: list[Text] = []
    while len(found) < most:
        group, at = option(text, at, "{")
        if group is None:
            break
        found.append(group)
    return found, at


def _quantity(text: Text, at: int) -> Call:
    found, at = _groups(text, at, 1)
    return r"\{#1\}" if found else " ", found, at


def _matrix(text: Text, at: int) -> Call:
    at = skip_space(text.string, at)
    end = group_end(text.string, at) if text.string[at : at + 1] in ("(", "[", "{") else None
    return (r"\begin{bmatrix} #1 \end{bmatrix}", [text[at + 1 : end - 1]], end) if end else (" ", [], at)


def _overlay(text: Text, at: int) -> Call:
    found, at = _groups(text, at, 1)
    return "#1", found, at


def _cancelled(text: Text, at: int) -> Call:
    """A cancelled factor is still part of its side, but an equation that is crossed out is withdrawn."""
    content, at = argument(text, at)
    return " " if "=" in re.sub(r"\{[^{}]*\}", "", content.string) else "#1", [content], at


def _brace(text: Text, at: int) -> Call:
    """What stands over an underbrace. If its label is a name, that is kept, as a remark on the row."""
    content, at = argument(text, at)
    script = re.compile(r"\s*[_^]").match(text.string, at)
    label, at = argument(text, script.end()) if script else (Text(), at)
    name = label.string.strip(" =:")
    is_name = re.fullmatch(r"(?:\\[a-z]+ *)?\{?[A-Za-z]?\}?(?:_\{?\w\}?)?", name) and name
    body = "{#1}" if re.match(r"\s*[_^]", text.string[at : at + 9]) else "#1"
    return body + (rf"\tag{{with ${name} = #1$}}" if is_name else ""), [content], at


COMMANDS: dict[str, Callable[[Text, int], Call]] = {
    **dict.fromkeys(("qty", "quantity"), _quantity),
    **dict.fromkeys(("underbrace", "overbrace", "underbracket", "overbracket"), _brace),
    **dict.fromkeys(("cancel", "bcancel", "xcancel"), _cancelled),
    "mqty": _matrix,
    "onslide": _overlay,
}
