"""Words around a formula that say what it is for."""

import re


def _words(*choices: str) -> re.Pattern[str]:
    return re.compile("|".join(choices), re.I)


def _leading(words: str, others: str = "") -> re.Pattern[str]:
    """Words that govern the formula after them: no "then" or "we get" has ended their clause."""
    ended = (
        r"\b(?:then|so|thus|hence|therefore|gets?|gives?|obtain|find|yields?|becomes?|have|leads?|follows)\b|[;]|则|得"
        r"|\b(?:is|are|has|exists)\b[^,]{0,60},|\b(?:invertible|singular|rank|independent columns)\b"
    )
    return re.compile(rf"(?:\b(?:{words})\b{'|' + others if others else ''})(?:(?!{ended}).){{0,90}}$", re.I | re.S)


_ZERO = r"(?:zero|\b0(?![.,]?\d)|\\(?:mathbf|vec|boldsymbol|bm) ?\{?0|null|nought|z[ée]ro|cero)"

SETS_TO_ZERO = _words(
    rf"\b(?:set|sett|equat|put|mak|requir|want|need|forc|demand|solv|impos|setz|igual)\w*\b.{{0,70}}{_ZERO}",
    rf"\b(?:must|should|has to|have to|needs? to|is|are|be|equals?)\b(?: \w+){{0,2}} {_ZERO}(?: \w+)? (?:at|for|when|if|iff|gives|yields)\b",
    rf"\b(?:must|should|has to|have to|needs? to) (?:be|equal)(?: equal to)? {_ZERO}",
    rf"\b(?:gradient|derivative|partial|this|it)s?\b(?: \w+){{0,4}} ?= ?{_ZERO}",
    rf"\b(?:gradient|derivative|partial)s? (?:is|are|equals?|to) {_ZERO}|\bzero(?:ing)? (?:the |out the )?(?:gradient|derivative)",
    r"\b(?:must|should|to|they|both) vanish|\bvanish(?:es)? (?:at|when|if|iff|for|exactly|only)|(?:gradient|derivative|this|it)s? vanish",
    r"\b(?:minimi[sz]er|maximi[sz]er|minimum|maximum|optimum)\b.{0,40}\b(?:is|satisfies|at|solves)\b|\b(?:is|are) m\w+mi[sz]ed (?:at|by|when)",
    r"\bstationar|\bcritical point|first[- ]order (?:\w+ )?condition|\bFOCs?\b|optimality condition|normal equations?",
    r"\b[Aa]t (?:the|a|an|any) (?:optim|minim|maxim)|\bannul|[令设].{0,20}(?:0|零)|(?:等于|为) ?(?:0|零)",
)
DEFINES = _leading(
    r"let|letting|define|defining|defined|denote|denoting|write|writing|put|set|call|abbreviate|introduce|introducing|consider"
    r"|take|suppose|where|with|here|given|now|instead|soit|sei|sea",
    "记|令|设|其中|定义",
)
REDEFINES = _leading(
    r"let|define|redefine|consider|suppose|instead|new|another|different|next|add|adding|replace|change|modify|modified"
    r"|now (?:take|use|with|for|try|the)|for|if|when|case|find|compute|given|minimi[sz]e|maximi[sz]e",
    "设|定义",
)
REWRITES = _leading(
    r"expand\w*|rewrit\w+|written|writ\w+|multipl\w+|simplif\w+|substitut\w+|plug\w*|collect\w*|form|equivalently|then|so|thus"
    r"|hence|therefore|using|note|becomes"
)
ASSUMES = _leading(
    r"assum\w+|suppos\w+|if|when|whenever|provided|subject to|s\.t|such that|satisf\w+|constrain\w*|given|with|requir\w+|let"
    r"|under|model|for which|normali[sz]ed|so that|solve|solves|system|choose|chosen|eigen\w+",
    "假设|若|如果|满足",
)
LAYS_DOWN = _words(
    r"\b(?:satisf\w+|when(?:ever)?|iff?|such that|subject to|s\.t|constraints?|provided|requir\w+|assum\w+|suppos\w+|means)"
    r"(?: that)?\W*$"
)
SPECIAL_CASE = _words(r"\b(?:when|if|case|case of|case where)\W*$")
AUGMENTS = _words(r"\b(?:augment|absorb|prepend|append)|column of (?:ones|1)|bias trick")
EXPLAINS = _leading(r"since|because|as|where|using|uses?|used|by|recall\w*|i\.e|means", "因为|由于|其中")
CONCLUDES = _words(
    r"\b(?:so|thus|hence|therefore|then|gives?|giving|gets?|yields?|obtain|leads?|leaves|follows|solv\w+|solution|rearrang\w+"
    r"|divid\w+|multipl\w+|implies|finally|minimi[sz]er|maximi[sz]er|optim\w+|i\.e|that is|or)\b|得|所以|因此"
)
ASKS = _leading(r"show|prove|verify|claim|goal|aim|shown|derive|check")
# A formula that is quoted for comparison, or as an example of what not to write.
CONTRASTS = _words(
    r"\b(?:compare\w*|contrast|unlike|whereas|instead of|rather than|special case|limit|reduces? to|recovers?|OLS|ordinary"
    r"|unregulari[sz]ed|unpenali[sz]ed|without (?:the )?(?:regul|penal)\w+)\b"
)
_DISOWNS_BEFORE = _leading(
    r"not true that|false that|wrong(?:ly)?|incorrect(?:ly)?|mistake\w*|error is|tempt\w+|naive\w*|(?:do not|don.t|never|cannot|can.t)"
    r" (?:write|say|have|conclude|assume|claim|use)|true or false|whether|is it true|(?:and|but|,) not"
)
_DISOWNS_AFTER = re.compile(
    r"\W*(?:(?:which|this|that) )?(?:(?:is|would be|are) (?:\w+ )?(?:false|wrong|incorrect|not (?:true|right|correct|valid))"
    r"|(?:does|need) ?n.t (?:\w+ )?hold|does not (?:\w+ )?hold|fails|(?:usually |generally )?has no|only (?:if|when|holds)"
    r"|(?:holds|is true) only|iff?\b(?! \w+ is)|wrong\b)",
    re.I,
)
DROPS_CONSTANTS = _words(
    r"\b(?:drop|ignor|omit|discard|neglect|absorb|leav|remov)\w*\b.{0,40}\b(?:constants?|terms?|factors?)\b|\bup to\b|\bmodulo\b"
    r"|\bconst\b|\b(?:constants?|terms?)\b.{0,50}\b(?:dropped|ignored|omitted|absorbed)|\bkeep\w* only|\bproportional|忽略|略去"
)
DROPS_FACTOR = _words(
    r"\b(?:factor|constant)\b.{0,30}\babsorbed|\b(?:absorb|ignor|drop|omit)\w* (?:the |a )?(?:constant )?(?:factor|2\b)|up to (?:a )?(?:\w+ )?(?:factor|scal)"
)
APPROXIMATES = _words(
    r"\b(?:approxim\w+|roughly|(?:first|second)[- ]order|Taylor|for (?:large|small)|in the limit|asymptot\w+|in expectation)\b"
)
REASONS = _words(r"\b(?:since|because|by|as|assum\w+)\b")
INTRODUCES = _leading(r"let|now|consider|suppose|given|for|here|take", "设")
SUBSTITUTES = _words(r"\b(?:let|define|substitut\w+|parametri[sz]e\w*)\W*$")
GRADIENT_IS = _words(r"\b(?:the|its) gradient (?:is|equals)(?: (?:then|thus|therefore|just|simply))?\W*$")
NAMES = _words(r"\b(?:call|denot|name|writ)")
MINIMISES = _words(r"(?:mi[sz]e|(?:loss|cost|objective|function) ?(?:is)?)\W*$")
LAYOUTS = {
    "numerator": _words(
        r"numerator[- ](?:layout|convention)|\b(?:gradient|derivative)s? (?:\w+ ){0,4}(?:(?:is|as|be) a|are|as|along a) rows?\b|分子布局"
    ),
    "denominator": _words(r"denominator[- ](?:layout|convention)|分母布局"),
}


def disowns(before: str, after: str) -> bool:
    """Whether a formula is shown as false, or as true only sometimes."""
    is_question = re.fullmatch(r"\W*(?:Is|Does|Why (?:not|isn.t)|Can we (?:say|write))\s*", before)
    return bool(is_question or _DISOWNS_BEFORE.search(before) or _DISOWNS_AFTER.match(after))
