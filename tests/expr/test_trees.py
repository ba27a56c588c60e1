import pytest

from symreg import expr as e
from symreg.verify.proving import prove

X, w, v = e.Symbol("X", e.shape("n", "d")), e.Symbol("w", e.shape("d")), e.Symbol("v", e.shape("d"))
i = e.Index("i", e.dim("d"))


def entry(vector, index):
    return e.Entry(vector, e.Position(index), None)


def are_equal(left, right):
    return prove(e.Claim(e.Relation("=", left, right)))


def test_a_clash_names_both_parts():
    with pytest.raises(e.ShapeError) as caught:
        e.Mul((X, X))
    assert caught.value.parts == (X, X)


def test_sizes_are_polynomials():
    size = e.dim("d").plus(e.ONE).times(e.dim("n"))
    assert size.at({"n": 3, "d": 4}) == 15
    assert str(e.shape("n", e.dim("d").plus(e.ONE))) == "n×(d+1)"


def test_substituting_in_a_derivative_evaluates_it_there():
    doubled = e.Mul((e.number(2), w))
    gradient = e.substitute(e.Derivative(e.Dot(w, w), w), {"w": doubled})
    assert are_equal(gradient, e.Mul((e.number(4), w)))


def test_a_value_that_comes_in_is_not_differentiated():
    gradient = e.substitute(e.Derivative(e.Dot(v, w), w), {"v": w})
    assert are_equal(gradient, w)


def test_a_sum_does_not_capture_an_index_that_comes_in():
    scaled = e.substitute(e.Sum(i, e.Mul((e.Symbol("c"), entry(w, i)))), {"c": entry(v, i)})
    assert e.free_indices(scaled) == [i]
    assert are_equal(scaled, e.Mul((entry(v, i), e.Sum(i, entry(w, i)))))
