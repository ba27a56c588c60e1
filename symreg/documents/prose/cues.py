"""What the words before a formula announce. A cue may license a reading or soften a verdict, and no more."""

import re
from collections.abc import Sequence
from enum import Flag, auto
from functools import lru_cache


class Cue(Flag):
    NONE = 0
    NAMES = auto()  # a name is about to get its meaning
    GLOSSES = auto()  # a name that has just been used is about to get its meaning
    SUPPOSES = auto()
    PREMISE = auto()  # the sentence may give a name a property
    CASE = auto()  # what is supposed holds only for the moment
    CASE_OPENS = auto()  # and that moment lasts beyond its sentence
    LIMITS = auto()  # the formula before holds only where this one does
    ADJOINS = auto()  # only a comma, a gap or a word such as "if" parts it from the formula before
    IS_LIMITED = auto()  # "if" or the like follows it
    OTHERWISE = auto()  # that word does
    GOAL = auto()  # it is still to be shown
    CITES = auto()  # a fact is quoted as a reason
    CONCLUDES = auto()
    SETS_TO_ZERO = auto()
    AT_AN_OPTIMUM = auto()  # "at the optimum", which says more than that
    GRADIENT = auto()  # "the gradient is"
    HESSIAN = auto()
    OF_THE_WHOLE = auto()  # that is of the loss itself, not of one term or of its negative
    MINIMISES = auto()
    FACTORISES = auto()  # "the singular value decomposition"
    BY = auto()  # "with respect to"
    POINTS_BACK = auto()  # "call this …"
    EXPLAINS = auto()  # the sentence gives the reason for a step before it
    RETRACTS = auto()  # it says that the formula before it is wrong
    DENIES = auto()  # a mistake is quoted, or a question asked
    SETS_ASIDE = auto()  # "instead of" denies the next formula, and not the rest of its sentence
    HEADS = auto()  # the word before its sign may be its left side, as in: error $= 5$
    MAY_GO_ON = auto()  # a row without a relation stands below
    OTHER_NUMBERS = auto()  # the sentence does not compute with the reals
    HAS_A_UNIT = auto()  # a word such as "percent" or "million" follows it
    FOREIGN = auto()  # the words are of another language, and may say any of this
    SYMMETRIC = auto()
    LOOSENS = auto()  # constants are dropped, or notation abused


_ZERO = r"(?:zero|0|naught|null)"
_OPTIMUM = r"(?:at|for) (?:the|an?) (?:opti|mini|maxi)\w+"
_CUES = {
    Cue.NAMES: r"let|defin\w+|denot\w+|write|writing|put|putting|call|introduc\w+|consider|now"
    r"|set(?:ting)?$|sei|sea|soit",
    Cue.GLOSSES: r"where|here|in which|with(?! respect)(?: \S+){0,2}$|其中\S*|for$",
    Cue.SUPPOSES: r"let|suppos\w+|assum\w+|given|subject to|s\.t\.|such that|satisf\w+|constraints?|model"
    r"|solves?|forces|(?:want|need|seek)$|equating"
    r"|provided|with(?! respect)(?: \S+){0,2}$|where(?: \S+){0,2}$|for(?: all| any| every)?$|requir\w+|fix|choos\w+",
    Cue.PREMISE: r"let|suppos\w+|assum\w+|if|when|case|subject to|s\.t\.|such that|satisf\w+"
    r"|constrain\w+|since|because"
    r"|recall\w*|know|observe|symm\w+|ortho\w+|cent(?:er|re)\w*|standardi\w+|normali\w+|\w*diagonal\w*|commut\w+"
    r"|project\w+|idempotent|unit|eigen\w+|independent|uncorrelated|unbiased|one hot|triangular|permutation|rotation"
    r"|residuals?|intercept|bias|null|span\w*",
    Cue.CASE: r"if|when|whenever|case|otherwise|at$",
    Cue.CASE_OPENS: r"case",
    Cue.LIMITS: r"(?:for(?: all| any| every| each)?|provided(?: that)?|as long as|assuming(?: that)?)$",
    Cue.GOAL: r"(?:show|prove|verify|showing|proving|argue)(?:(?: \S+){0,3} that|(?: :)?$)"
    r"|(?:goal|aim) is(?: :)?$",
    Cue.CITES: r"since|because|using|use[sd]?|recall\w*|as$|by|note|from$",
    Cue.CONCLUDES: r"so|thus|hence|therefore|then|gives?|giving|get|yields?|obtain|implies|follows|solv\w+|solutions?"
    r"|becomes?|leads?|finally|i\.e\.|that is|says|reads|find|have|has|arrive|rearrang\w+|substitut\w+|plug\w+",
    Cue.SETS_TO_ZERO: rf"(?:set\w*|equat\w+|equals?|put\w*|is|are|be|to) (?:\S+ ){{0,7}}?{_ZERO}|vanish\w*|stationar\w+"
    r"|first order|foc|critical point|optimality|normal equations?|root of"
    rf"|at the (?:\S+ ){{0,2}}solution|{_OPTIMUM}|^!$|^set$",
    Cue.AT_AN_OPTIMUM: _OPTIMUM,
    Cue.GRADIENT: r"(?:gradient|derivative|its slope)(?: of (?:\S+ ){0,3}\S+)? is(?: :)?$",
    Cue.HESSIAN: r"(?:hessian(?: matrix)?|second derivative)(?: of (?:\S+ ){0,2}\S+)? is(?: :)?$",
    Cue.OF_THE_WHOLE: r"(?<!half )(?<!twice )(?<!minus )(?:the|its|whose) "
    r"(?:gradient|slope|hessian(?: matrix)?|(?:first |second )?derivative)"
    r"(?: of (?:_|(?:the|this) (?:loss|objective|cost)(?: function)?))? is(?: :)?$",
    Cue.MINIMISES: r"(?:mini|maxi)mi[sz]e(?: :)?$",
    Cue.FACTORISES: r"svd|singular value|spectral|eigen\w* ?decomposition|(?:be|is) decomposed|diagonali[sz]\w+",
    Cue.SYMMETRIC: r"(?<!not )(?<!non )symmetric",
    Cue.OTHER_NUMBERS: r"modulo|modular|mod|gf|finite field|boolean (?:algebra|arithmetic)|floating point"
    r"|(?:single|double|half) precision|float\d\d|integer (?:division|arithmetic)",
    Cue.BY: r"(?:respect to|w\.?r\.?t\.?)$",
    Cue.POINTS_BACK: r"(?:call|denote) (?:this|that|it|the (?:last|above))",
    Cue.EXPLAINS: r"(?:last|final|first|second|third|fourth|above|previous) (?:step|(?:in)?equality|line|term)s?"
    r"|we (?:\S+ )?(?:used|have assumed|assumed)|^(?:\( )?(?:we assume|note that|notice that|recall|because)"
    r"|^(?:this|which|that) (?:\S+ )?(?:uses|follows|holds|works|assumes|requires|is (?:because|true|valid|due))",
    Cue.RETRACTS: r"^(?:(?:but|however ,) )?(?:this|that|which) (?:is|was|has) (?:\S+ ){0,2}"
    r"(?:wrong|false|incorrect|error|mistake|nonsense)"
    r"|(?:find|spot|where is|explain|identify) the (?:error|mistake)",
    Cue.DENIES: r"disprove|t f|claims that|(?:might|may|could) (?:think|guess|expect)"
    r"|mistake(?:nly| is| was| would| here| to)|false|wrong\w*|incorrect\w*"
    r"|(?:common|typical|frequent|classic) (?:bug|slip|pitfall)|if \w+ forgets?"
    r"|errors? was|(?:my|common) errors? is|(?:the|this) error is (?:in|here|that)|naive\w*"
    r"|tempt\w+|thought|whether|which of|(?:not|\w+n't) (?:true|hold|the case|have|write)|\?",
    Cue.SETS_ASIDE: r"(?:not|rather than|instead of|unless|except(?: (?:if|when|for|at))?)$"
    r"|(?:\w*not|\w+n't|never|without) (?:\S+ )?(?:assum|suppos|know|requir|need)\w*(?: that)?$"
    r"|(?:rarely|seldom|never|not) satisf\w+$",
    Cue.LOOSENS: r"drop\w*|ignor\w+|omit\w*|neglect\w*|discard\w*|throw\w*|absorb\w*|up to|abuse|convenience"
    r"|proportional|approximat\w+|simplicity|constants?|rescal\w+|halve|round(?:ed|ing)|floor"
    r"|(?:the|an?|fa[ck]t\w+(?: of)?) (?:2|two|half|½)(?! (?:terms?|sides?|norm|parts?|middle|cross|sums?))|averag\w+"
    r"|renam\w+|redefin\w+|fold\w*|forget|rid",
}
_PATTERNS = {cue: re.compile(rf"(?<!\S)(?:{pattern})(?!\S)") for cue, pattern in _CUES.items()}
_LEADING_ON = frozenset("is are be and or but which this that it to equals also now again further".split())
_NEW_SUBJECT = re.compile(
    r"(?:^|, |\( )or$|; \w+ :$|\bthe (?!above|result|expression)\w+$"
    r"|\b(?!(?:this|that|which|it|these|they|there|expression|term|above|side|result)\b)\w+ (?:is|are|will be)$"
)
_DERIVED = re.compile(r"\b(?:tak\w+ the|its|the) (?:\w+ )?(?:derivative|gradient|hessian|log|logarithm)\b(?! rule)")
_CLAUSE_END = re.compile(r"[,;:，：]")

# Words that only say how a calculation goes on. A sentence with any other may say something that a step needs.
_PLAIN = frozenset(
    """
    a about above add added adding after again algebra all already also altogether an and another answer any apply
    applying are around as at avoid back be because become becomes been before begin below both bracket brackets but
    by calculate calculation can cancel cancels carefully chain check claim closed collect collected collecting column
    columns combine combining common compact completing compute computing consider coordinate cost cross cyclic data
    define defined definition denominator denote derivation derivations derivative derivatives derive design
    differentiate differentiating distribute distributing divide divided dividing do does done each earlier easy
    elementwise entries entropy entry equal equals equate equating equation equations equivalently error estimate
    estimator every expand expanded expanding expansion exponential expression fact factor factoring final finally
    find first following follows for form formula fraction from function gather general get gets give given gives
    giving go gradient gradients group grouping has have having hence here hessian i i.e. identity if in inner inside
    into inverse invertible is it its jacobian just know labels last leads least lecture left let likelihood line
    linear linearity lines log logarithm logistic loss matrices matrix maximise maximize maximum means middle minimise
    minimiser minimize minimizer minimum mistakes move moving multiplied multiply multiplying must my need needs new
    next norm normal not note now numerator objective obtain of off on one optimum or other our out over part partial
    parts penalty piece plug plugging power previous problem product products proof prove putting quadratic quotient
    real rearrange rearranging recall reduces regression regularisation regulariser regularization regularizer respect
    result rewrite rewriting ridge right rotate rule rules same scalar scalars second see set setting show side sides
    sigmoid similarly simple simplifies simplify simplifying simply since size slope slowly so softmax solution solve
    solving square squared squares start step substitute substituting subtract sum take taken takes taking term terms
    that the their them then there therefore these this through thus time to together trace transpose two up us use
    using vanish vanishes variable vector vectors w.r.t. want was we weight weights what when where which whole will
    with work write writing written yields you zero
    """.split()
)


# How a formula is put forward. Only the last clause before it can say that.
STANCES = Cue.NAMES | Cue.GLOSSES | Cue.SUPPOSES | Cue.CASE | Cue.CITES


def cues_in(words: Sequence[str]) -> Cue:
    return _cues(" ".join(words).lower())


@lru_cache(maxsize=256)
def _cues(text: str) -> Cue:
    return Cue(sum(cue.value for cue, pattern in _PATTERNS.items() if pattern.search(text))) if text else Cue.NONE


def cues_before(words: Sequence[str]) -> Cue:
    """Of the words that lead to a formula. "If" in "if A is regular, then …" is not about what follows."""
    whole = cues_in(words) | (Cue.FOREIGN if _is_foreign(words) else Cue.NONE)
    if not whole & STANCES:
        return whole
    text = " ".join(words).lower().rstrip(" :")
    ends = [found.end() for pattern in (_CLAUSE_END, _PATTERNS[Cue.CONCLUDES]) for found in pattern.finditer(text)]
    return whole & ~STANCES | _cues(text[max(ends, default=0) :].strip()) & STANCES


def may_be_a_side(words: Sequence[str]) -> bool:
    """Whether the words before an equals sign may name a quantity, rather than lead on from the last formula."""
    last = words[-1].lower() if words else ""
    if _NEW_SUBJECT.search(" ".join(words).lower()):
        return True
    return last.isalpha() and last not in _LEADING_ON and not cues_in(words[-3:]) & (Cue.CONCLUDES | Cue.CITES)


def changes_the_subject(words: Sequence[str]) -> bool:
    """Whether they name what is worked out from the last formula, as "its derivative is" does."""
    return _DERIVED.search(" ".join(words).lower()) is not None


def is_plain(word: str) -> bool:
    return not word[0].isalpha() or word.lower() in _PLAIN or (len(word) == 1 and word.isascii())


def may_suppose(words: Sequence[str]) -> bool:
    """Of prose in which few words are known, nothing can be ruled out."""
    return _is_foreign(words) or Cue.PREMISE in cues_in(words)


def _is_foreign(words: Sequence[str]) -> bool:
    spelt = [word for word in words if word[0].isalpha()]
    return not all(word.isascii() for word in spelt) or (len(spelt) > 2 and not any(map(_is_known, spelt)))


def _is_known(word: str) -> bool:
    return len(word) > 1 and is_plain(word) and word.lower() not in ("also", "so", "in", "an", "on")
