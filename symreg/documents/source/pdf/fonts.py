"""What a glyph means, going by its font's name and by its own name, code or Unicode text."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from symreg.documents.source.pdf.boxes import AXIS, BIG_OPERATORS, UNKNOWN, Face

_FAMILIES = {
    "extension": r"cmex|mathextension|[tp]xex|mtex|euex",
    "bold math": r"cmmib|eurb|mathitalic\d*-bold|katex_math-bold|[tp]xbmi|mathbmi|pazomath-bold",
    "symbols": r"cmb?sy|mathsymbols|[tp]xb?sy(?!b)|msam|mtsy|caligraphic|rsfs|eusm",
    "blackboard": r"msbm|bbm|dsrom|bbold|katex_ams|[tp]xsyb|blackboard",
    "math": r"cmmi|eurm|math(?!jax_main)|[tp]xmi|mtmi|katex_size|symbol|standardsym",
    "code": r"cmtt|cmsltt|cmitt|sftt|mono|courier|consol|menlo|nimbusmon|typewriter|t1?xtt",
    "bold": r"cmbx|cmb10|cmssbx|sfbx|sfsx|bold|-medi|demi|black",
    "italic": r"cmti|cmsl|cmssi|sfti|sfsl|ital|oblique|slant",
}
_SPELLINGS = {"{": r"\{", "}": r"\}", "−": "-", "∥": "‖", "∣": "|", "〈": "⟨", "〉": "⟩", "\u2329": "⟨", "\u232a": "⟩"}
_SPELLINGS |= {"′": "'", "″": "''", "∗": "*", "∆": "Δ", "\u2126": "Ω", "⊺": "⊤", "∕": "/", "◦": "∘", "∶": ":"}
_SPELLINGS |= {"\u00b5": "μ"}
_SPELLINGS |= {"%": r"\%", "&": r"\&", "#": r"\#", "$": r"\$", "_": r"\_", "\\": UNKNOWN, "∖": UNKNOWN}
for _bracket, _pieces in {"(": "⎛⎜⎝", ")": "⎞⎟⎠", "[": "⎡⎢⎣", "]": "⎤⎥⎦", r"\{": "⎧⎨⎩⎪", r"\}": "⎫⎬⎭"}.items():
    _SPELLINGS |= dict.fromkeys(_pieces, _bracket)
_ALPHABETS = {"BOLD": "boldsymbol", "SCRIPT": "mathcal", "DOUBLE-STRUCK": "mathbb", "FRAKTUR": "mathfrak"}

# TeX's extension font: each glyph hangs from its origin, and is centred on the axis. These are its codes and lengths.
_BRACKET_SIZES = {
    1.2: {"(": [0], ")": [1], "[": [2], "]": [3], "{": [8], "}": [9], "⟨": [10], "⟩": [11], "/": [14], "√": [112]},
    1.8: {"(": [16, 48, 64], ")": [17, 49, 65], "[": [104, 50, 52], "]": [105, 51, 53], "{": [110, 60], "}": [111, 61]}
    | {"⟨": [68], "⟩": [69], "/": [46], "√": [113, 116]},
    2.4: {"(": [18], ")": [19], "[": [20], "]": [21], "{": [26], "}": [27], "⟨": [28], "⟩": [29], "√": [114]},
    3.0: {"(": [32], ")": [33], "[": [34], "]": [35], "{": [40], "}": [41], "⟨": [42], "⟩": [43], "√": [115]},
    0.6: {"|": [12], "‖": [13], "[": [54], "]": [55], "(": [66], ")": [67], "√": [117, 118]},
    0.9: {"{": [56, 58], "}": [57, 59], UNKNOWN: [62]},
    1.0: {"∑": [80], "∏": [81], "⋃": [83], "⋂": [84]},
    1.1: {"∫": [82]},
    1.4: {"∑": [88], "∏": [89], "⋃": [91], "⋂": [92]},
    2.2: {"∫": [90]},
    0.0: {"\u0302": [98, 99, 100], "\u0303": [101, 102, 103], "⏟": [122, 123, 124, 125]},
}
_EXTENSION = {
    code: (text, size) for size, row in _BRACKET_SIZES.items() for text, codes in row.items() for code in codes
}
_NAMED_SIZES = {"big": 1.2, "Big": 1.8, "bigg": 2.4, "Bigg": 3.0, "text": 1.0, "display": 1.4}
_NAMED = {"parenleft": "(", "parenright": ")", "bracketleft": "[", "bracketright": "]", "braceleft": "{"}
_NAMED |= {"braceright": "}", "summation": "∑", "product": "∏", "integral": "∫", "radical": "√"}
_NAMED |= {"slash": "/", "union": "∪", "intersection": "∩"}
_NAMED |= {"floorleft": "⌊", "floorright": "⌋", "ceilingleft": "⌈", "ceilingright": "⌉"}
_NAMED |= {
    "angbracketleft": "⟨",
    "angbracketright": "⟩",
    "bardbl": "‖",
    "bar": "|",
    "prime": "′",
    "negationslash": "\u0338",
}
_NAMED |= {"vector": "\u20d7", "latticetop": "⊤", "followsequal": "⪰", "follows": "≻", "circledot": "⊙", "lscript": "ℓ"}
_NAMED |= {"precedesequal": "⪯", "precedes": "≺", "mapsto": "↦", "circlemultiply": "⊗", "perpendicular": "⊥"}
_NAMED |= {"epsilon1": "ϵ", "phi1": "φ", "intercal": "⊤", "star": "⋆", "square": "□", "defines": "≜", "nequal": "≠"}
_NAMED |= {"lessorequalslant": "≤", "greaterorequalslant": "≥", "similarequal": "≃", "squaresolid": "■", "rho1": "ϱ"}
_NAMED |= {"phi": "ϕ", "notforces": "𝟙"}  # what \mathbb{1} prints without a package for it
# XeTeX and Ghostscript embed TeX's fonts with no text or names. These are their codes, where they are not ASCII.
_CAPITALS = dict(enumerate("ΓΔΘΛΞΠΣΥΦΨΩ"))
_TEX_CODES = {
    "pazomath(?!blackboard)": dict(enumerate("ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", 65))
    | dict(enumerate("αβχδϵφγηιϕκλμνοπθρστυϖωξψζ", 97))
    | {35: "ε", 36: "ϱ", 165: "∞", 181: "∝", 182: "∂", 213: "∏", 229: "∑"},
    "cmmi|eur[mb]": _CAPITALS
    | dict(enumerate("αβγδϵζηθικλμνξπρστυϕχψωεϑϖϱςφ", 11))
    | dict(enumerate(".,</>⋆∂", 58))
    | {96: "ℓ", 126: "\u20d7"},
    "cmb?sy": dict.fromkeys((*range(65), *range(91, 128)), UNKNOWN)
    | dict(enumerate("−·×∗÷⋄±∓⊕⊖⊗⊘⊙○∘•≍≡⊆⊇≤≥⪯⪰∼≈⊂⊃≪≫≺≻←→↑↓↔↗↘≃⇐⇒⇑⇓⇔↖↙∝′∞∈∋△▽\u0338"))
    | dict(enumerate("∀∃¬∅ℜℑ⊤⊥", 56))
    | dict(enumerate("{}⟨⟩|‖", 102))
    | {55: "↦", 91: "∪", 92: "∩", 94: "∧", 95: "∨", 112: "√", 114: "∇"},
    "msam": dict.fromkeys(range(128), UNKNOWN)
    | {3: "□", 4: "■", 41: "∴", 42: "∵", 44: "≜", 52: "⪯", 54: "≤", 60: "⪰", 62: "≥", 88: "✓", 124: "⊤"},
    "cm(r|bx|ti|ss|sl)": _CAPITALS | dict(enumerate("ﬀﬁﬂﬃﬄ", 11)) | {22: "¯", 94: "ˆ", 95: "˙", 126: "˜", 123: "–"},
}
_EULER_SIGNS = tuple("∞←→↔⇐⇒⇔")  # which it keeps among its large ones
_NO_TEXT = "\U000f0000"  # from here on, what macOS writes for a glyph that it has given a new code
_SIZED_NAME = re.compile(rf"([a-z]+)({'|'.join(_NAMED_SIZES)})")
# A file that was saved again may give the glyphs other codes, but keeps their names. These start at TeX's codes.
_PIECE_NAMES = {
    12: "vextendsingle vextenddouble",
    48: "parenlefttp parenrighttp bracketlefttp bracketrighttp bracketleftbt bracketrightbt bracketleftex",
    55: "bracketrightex bracelefttp bracerighttp braceleftbt bracerightbt braceleftmid bracerightmid braceex",
    63: "arrowvertex parenleftbt parenrightbt parenleftex parenrightex",
    98: "hatwide hatwider hatwidest tildewide tildewider tildewidest",
    116: "radicalbt radicalvertex radicaltp arrowvertexdbl arrowtp arrowbt",
    122: "bracehtipdownleft bracehtipdownright bracehtipupleft bracehtipupright",
}
_PIECE_CODES = {name: code for start, names in _PIECE_NAMES.items() for code, name in enumerate(names.split(), start)}
_PIECE_CODES["bracehext"] = _PIECE_CODES["bracehtipupleft"]  # Times and Palatino have a glyph where TeX draws a rule


class Meaning(NamedTuple):
    text: str
    face: Face
    length: float = 0  # of a glyph that hangs from its origin

    @property
    def drop(self) -> float:
        """How far the baseline is below the origin."""
        return self.length and self.length / 2 - 0.04 * (self.length > 1.1 and self.text not in BIG_OPERATORS) + AXIS


@cache
def _family(font: str) -> str:
    return next((family for family, pattern in _FAMILIES.items() if re.search(pattern, font.lower())), "upright")


def tex_text(font: str, code: int) -> str:
    family = font.rpartition("+")[2].lower()
    return next((codes.get(code, "") for pattern, codes in _TEX_CODES.items() if re.match(pattern, family)), "")


def meaning(font: str, code: int, name: str, text: str) -> Meaning:
    """`name` and `text` are empty where the file does not give them."""
    family = _family(font.rpartition("+")[2])
    if family == "extension" and text not in _EULER_SIGNS:
        if sized := _SIZED_NAME.fullmatch(name):
            text, length = _NAMED.get(sized[1], UNKNOWN), _NAMED_SIZES[sized[2]]
        else:
            code = -1 if text >= _NO_TEXT else code
            text, length = _EXTENSION.get(_PIECE_CODES.get(name, code), (UNKNOWN, 0))
        text = {"∪": "⋃", "∩": "⋂"}.get(text, text)
        length = {1.0: 1.1, 1.4: 2.2}.get(length, length) if text == "∫" else length
        return Meaning(_SPELLINGS.get(text, text), Face.MATH, length)
    text = re.sub("[\ufe00-\ufe0f\u2061-\u2064\u200b]", "", _NAMED.get(name) or text or UNKNOWN)
    if len(text) == 2 and text[0] == text[1] and not text.isascii():  # Word writes a letter of a formula twice
        text = text[0]
    if text == "−" or family == "extension":
        return Meaning(_SPELLINGS.get(text, text), Face.MATH)
    if len(text) == 1 and (letter := _math_letter(text)):
        return Meaning(letter, Face.MATH)
    text = _SPELLINGS.get(text) or (unicodedata.normalize("NFKC", text) if "ﬀ" <= text <= "ﬆ" else text)
    if text not in _SPELLINGS.values() and any(
        char in "\\{}$%" or unicodedata.category(char)[0] == "C" for char in text
    ):
        text = UNKNOWN
    is_letter = text.isalpha()
    if family == "bold math" or (family == "bold" and "Γ" <= text <= "ω"):
        return Meaning(rf"\boldsymbol{{{text}}}" if is_letter else text, Face.MATH)
    if len(text) == 1 and "Γ" <= text <= "Ω":
        return Meaning(text, Face.MATH)
    if family in ("symbols", "blackboard"):
        alphabet = "mathcal" if family == "symbols" else "mathbb"
        is_capital = len(text) == 1 and ("A" <= text <= "Z" or (text, family) == ("1", "blackboard"))
        return Meaning(rf"\{alphabet}{{{text}}}" if is_capital else UNKNOWN if text.isalnum() else text, Face.MATH)
    if family == "math":
        # In a Unicode font the italic letters have codes of their own, and the plain ones spell log and tr.
        is_upright = (
            text.isascii() and is_letter and not re.search(r"(?i)mi|ital|katex|pazo", font.rpartition("+")[2][1:])
        )
        return Meaning(text, Face.UPRIGHT if is_upright else Face.MATH)
    return Meaning(text, Face[family.upper()])


def _math_letter(char: str) -> str:
    name = unicodedata.name(char, "")
    if not name.startswith(("MATHEMATICAL", "DOUBLE-STRUCK", "SCRIPT CAPITAL", "PLANCK")) or "BRACKET" in name:
        return ""
    plain = unicodedata.normalize("NFKC", char)
    alphabet = next((command for word, command in _ALPHABETS.items() if word in name and plain.isalnum()), "")
    return rf"\{alphabet}{{{plain}}}" if alphabet else plain
