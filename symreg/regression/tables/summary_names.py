"""What people call a row that sums up others, in lower case. Most of these words have another meaning too."""

import re

_TOTALS = r"total[est]?|totaal|sum|\w*summe|summa|somme|suma|soma|(ins)?gesamt|gesamtergebnis|razem|toplam|итого|всего"
_TOTALS += "|合计|总计|合計|합계"
_MEANS = r"mean|average|avg|mittelwert|(durch)?schnitt|moyenne|promedio|^m[eé]dia$|gemiddelde|średnia|среднее|平均|평균"
_SPREADS = r"st(d|andard)?\.? ?(dev|deviation|err|error)|variance"

TOTAL = re.compile(rf"\b(sub-?)?({_TOTALS})\b|^(all|overall)$")
BARE_TOTAL = re.compile(rf"^({_TOTALS}) ?:?$")
SUBTOTAL = re.compile(r"\bsub-? ?total")
MEAN = re.compile(rf"\b({_MEANS})\b")
QUALIFIED_MEAN = re.compile(rf" ({_MEANS})$")
GRADE = re.compile(r"\b(good|poor|bad|fair|excellent|high|low|above|below|about)\b")  # beside these, Average is one too
CEILING = re.compile(r"\b(possible|maximum|maximal\w*|highest|(max\.?|full|perfect|high|top) (points|marks|score))\b")
STATISTIC = re.compile(rf"^(min|minimum|lowest|max|maximum|range|n|count|s\.?d|std|var|median|{_SPREADS})[.:]?$")
# These name no observation, whatever its numbers.
SURE_STATISTIC = re.compile(rf"^({_SPREADS}|median|(\w+ )?(quartile|percentile)|out of|points possible)[.:]?$")
