"""Words around a formula that say what it is for."""

import re

_CLAUSE_END = (
    r"\b(?:then|so|thus|hence|therefore|gets?|gives?|obtain|find|yields?|becomes?|have|leads?|follows)\b|[;则得]"
    r"|\b(?:is|are|has|exists)\b[^,]{0,60},|\b(?:invertible|singular|rank|independent columns)\b"
)
_ZERO = r"(?:zero|\b0(?![.,]?\d)|\\(?:mathbf|vec|boldsymbol|bm) ?\{?0|null|nought|zéro|cero)"


def _anywhere(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases), re.I)


def _whole(words: tuple[str, ...]) -> str:
    return rf"(?<![A-Za-z])(?:{'|'.join(words)})(?![A-Za-z])"


def _words(*words: str) -> re.Pattern[str]:
    return _anywhere(_whole(words))


def _last(*words: str) -> re.Pattern[str]:
    """Words that come right before the formula."""
    return _anywhere(_whole(words) + r"\W*$")


def _leading(*words: str) -> re.Pattern[str]:
    """Words that govern the formula after them: no "then" or "we get" has ended their clause."""
    return _anywhere(_whole(words) + rf"(?:(?!{_CLAUSE_END})[\s\S]){{0,90}}$")


# Conditions and conclusions
SETS_TO_ZERO = _anywhere(
    rf"\b(?:set|equat|put|mak|requir|want|need|forc|demand|solv|impos|igual)\w*\b.{{0,70}}{_ZERO}",
    rf"\b(?:is|are|be|equals?)\b(?: \w+){{0,2}} {_ZERO}(?: \w+)? (?:at|for|when|if|iff|gives|yields)\b",
    rf"\b(?:must|should|has to|have to|needs? to) (?:be|equal)(?: equal to)? {_ZERO}",
    rf"\b(?:gradient|derivative|partial|this|it)s?\b(?: \w+){{0,4}} ?= ?{_ZERO}",
    rf"\b(?:gradient|derivative|partial)s? (?:is|are|equals?|to) {_ZERO}",
    rf"\b(?:where|when) (?:this|that|it) (?:is|equals) {_ZERO}",
    r"\bzero(?:ing)? (?:the |out the )?(?:gradient|derivative)",
    r"\b(?:must|should|to|they|both|gradients?|derivatives?|this|it) vanish",
    r"\bvanish(?:es)? (?:at|when|if|iff|for|exactly|only)",
    r"\b(?:minimi[sz]er|maximi[sz]er|minimum|maximum|optimum)\b.{0,40}\b(?:is|satisfies|at|solves)\b",
    r"\b(?:is|are) m\w+mi[sz]ed (?:at|by|when)|\bat (?:the|an?|any) (?:optim|minim|maxim)",
    r"\bstationar|\bcritical point|(?:first[- ]order (?:\w+ )?|optimality )condition|\bFOCs?\b|normal equation",
    r"\bannul|nullsetzen|null setzen|[令设].{0,20}[0零]|(?:等于|为) ?[0零]",
)
CONCLUDES = _words(
    r"so|thus|hence|therefore|then|gives?|giving|gets?|yields?|obtain|leads?|leaves|follows|implies|finally|or|i\.e",
    r"solv\w+|solution|rearrang\w+|divid\w+|multipl\w+|minimi[sz]er|maximi[sz]er|optim\w+|that is|得|所以|因此",
)
ASKS = _leading("show|prove|verify|claim|goal|aim|shown|derive|check")
CONTRASTS = _words(
    r"compare\w*|contrast|unlike|whereas|instead of|rather than|special case|limit|reduces? to|recovers?|get back",
    r"OLS|ordinary|unregulari[sz]ed|unpenali[sz]ed|without (?:the )?(?:regul|penal)\w+",
)

# Names
DEFINES = _leading(
    "let|letting|define|defining|defined|denote|denoting|write|writing|put|set|call|abbreviate|introduce|introducing",
    "consider|take|suppose|where|with|here|given|now|instead|soit|sei|sea|记|令|设|其中|定义",
)
REDEFINES = _leading(
    "let|define|redefine|consider|suppose|instead|new|another|different|next|add|adding|replace|change|modify|modified",
    "now (?:take|use|with|for|try|the)|for|if|when|case|find|compute|given|minimi[sz]e|maximi[sz]e|设|定义",
)
REWRITES = _leading(
    r"expand\w*|rewrit\w+|written|writ\w+|multipl\w+|simplif\w+|substitut\w+|plug\w*|collect\w*|form|equivalently",
    "then|so|thus|hence|therefore|using|note|becomes",
)
INTRODUCES = _leading("let|now|consider|suppose|given|for|here|take|设")
SUBSTITUTES = _last(r"let|define|substitut\w+|parametri[sz]e\w*")
NAMES = _words(r"(?:call|denot|name|writ)\w*")
MINIMISES = _last(r"m\w+mi[sz]e|(?:loss|cost|objective|function)(?: is)?")
WITH_RESPECT_TO = _last(r"with respect to|w\.?r\.?t|m\w+mi[sz]\w+ (?:\w+ )?over")
GRADIENT_IS = _last("(?:the|its) gradient (?:is|equals)(?: (?:then|thus|therefore|just|simply))?")
GLOSSES = _words("where|with|here|in which|writing|defining|denoting|letting|其中")
OPENS_GLOSS = _anywhere(r"^\W*" + _whole(("where|here|with|in which|note|recall|since|because|the last|其中|这里",)))

# Assumptions and reasons
ASSUMES = _leading(
    r"assum\w+|suppos\w+|if|when|whenever|provided|subject to|s\.t|such that|satisf\w+|constrain\w*|given|with|let",
    r"requir\w+|under|model|for which|normali[sz]ed|so that|solves?|system|choose|chosen|eigen\w+|假设|若|如果|满足",
)
LAYS_DOWN = _last(
    r"(?:satisf\w+|when(?:ever)?|iff?|such|subject to|s\.t|constraints?|provided)(?: that)?",
    r"(?:requir\w+|assum\w+|suppos\w+|means)(?: that)?",
)
SPECIAL_CASE = _last("when|if|case|case of|case where")
TRIES = _last(r"at|for|take|try|pick|choose|from|with|e\.g|example|point|say")
EXPLAINS = _leading(r"since|because|as|where|using|uses?|used|by|recall\w*|i\.e|means|因为|由于|其中")
DESCRIBES = _words(  # properties that no assumption is made of
    r"eigen\w+|singular v\w+|null[- ]?space|(?:column|row) space|span\w*|Cholesky|square root|pseudo-?inverse",
    r"triangular|permutation|stochastic matri\w+|(?:skew|anti)-?symmetric|uncorrelated|reflection|nilpotent|Toeplitz",
)
REASONS = _words(r"since|because|by|as|assum\w+")

# Steps that are not meant to be exact
DROPS_CONSTANTS = _words(
    r"(?:drop|ignor|omit|discard|neglect|absorb|leav|remov)\w*\b.{0,40}\b(?:constants?|terms?|factors?)",
    r"(?:constants?|terms?)\b.{0,50}\b(?:dropped|ignored|omitted|absorbed)",
    r"(?:drop|ignor|omit|discard|neglect|remov|forget|throw|threw|rid of)\w* (?:\w+ ){0,2}(?:\\[dt]?frac\S*|\d\S*)",
    r"(?:does not|doesn.t|won.t|will not) (?:affect|change|matter|move)|same (?:minimi[sz]er|optimum|argmin)",
    r"(?:drop|ignor|omit|discard|neglect|remov|forget)\w* (?:it|them)",
    r"for convenience|rescal\w+|without loss of generality",
    r"up to|modulo|const|keep\w* only|proportional|忽略|略去",
)
DROPS_TERM = _words(
    r"(?:cross|middle|mixed|last|first|second|linear)[- ]terms? (?:\w+ ){0,2}(?:zero|vanish\w*|drops?|disappears?)"
)
DROPS_FACTOR = _words(
    r"(?:factor|constant)\b.{0,30}\babsorbed|up to (?:a )?(?:\w+ )?(?:factor|scal\w+)",
    r"(?:absorb|ignor|drop|omit)\w* (?:the |a )?(?:constant )?(?:factor|2)",
)
APPROXIMATES = _words(
    r"approxim\w+|roughly|(?:first|second)[- ]order|Taylor|for (?:large|small)|in the limit|asymptot\w+|in expectation"
)
AUGMENTS = _words(r"(?:augment|absorb|prepend|append)\w*|column of (?:ones|1s?)|bias trick")
LAYOUTS = {
    "denominator": _words("denominator[- ](?:layout|convention)|分母布局"),
    "numerator": _words(
        "numerator[- ](?:layout|convention)|分子布局",
        r"(?:gradient|derivative)s? (?:\w+ ){0,4}(?:(?:is|as|be|along) a|are|as) rows?",
    ),
}

_DISOWNS_BEFORE = _leading(
    r"not true that|false that|wrong(?:ly)?|incorrect(?:ly)?|mistake\w*|error is|tempt\w+|naive\w*",
    r"(?:do not|don.t|never|cannot|can.t) (?:write|say|have|conclude|assume|claim|use)",
    r"true or false|whether|is it true|which of|(?:and|but|,) not|abus\w+ (?:of |the )?notation",
)
_DISOWNS_AFTER = _anywhere(
    r"(?:is|would be|are) (?:\w+ )?(?:false|wrong|incorrect|not (?:true|right|correct|valid))",
    r"(?:does|need) ?n.t (?:\w+ )?hold|fails|(?:usually |generally )?has no|wrong\b",
    r"only (?:if|when|holds)|(?:holds|is true) only|iff?\b(?! \w+ is)",
)
_ASKS_IF = re.compile(r"\W*(?:Is|Does|Why (?:not|isn.t)|Can we (?:say|write))\s*")


def disowns(before: str, after: str) -> bool:
    """Whether a formula is shown as false, or as true only sometimes."""
    comment = re.sub(r"^\W*(?:(?:which|this|that) )?", "", after)
    return bool(_ASKS_IF.fullmatch(before) or _DISOWNS_BEFORE.search(before) or _DISOWNS_AFTER.match(comment))


# A property that is given after the step that needs it: "… since A = Aᵀ", "… because UᵀU = I".
GIVES_REASON = re.compile(r"\b(?:since|because|as|using)\W*$", re.I)
_TRANSPOSED = r"(?:\^\{?(?:T|\\top)\}?|ᵀ|')"
STATES_PROPERTY = re.compile(
    rf"= *(?:I(?:_\w)?|1)\W*$|^\W*(\S+?) *= *\1{_TRANSPOSED}\W*$|^\W*(\S+?){_TRANSPOSED} *= *\2\W*$"
)
