"""What is differentiated by, where that is not simply a name in what is differentiated."""

from symreg.notation import tree
from symreg.notation.meaning.attempt import Attempt
from symreg.notation.names import keys_in, reference
from symreg.notation.syntax import Node, ReadError, core_of, names_in, nodes, product, unwrapped, with_args


def iterate_for(attempt: Attempt, body: Node, variable: Node) -> Node:
    """∇_w of a formula that has only w⁽ᵗ⁾ is the gradient at w⁽ᵗ⁾."""
    if type(variable) is not tree.Name or variable.text in attempt.known.mentions(body):
        return variable
    scripted = (part for part in nodes(body) if type(part) in (tree.Sub, tree.Sup) and part.args[0] == variable)
    iterates = {part for part in scripted if (name := reference(part)) and not name.indices and not name.numbered}
    return iterates.pop() if len(iterates) == 1 else variable


def is_compound(variable: Node) -> bool:
    return type(variable) in (tree.Product, tree.Add)


def with_name_for(attempt: Attempt, body: Node, variable: Node, name: Node) -> Node:
    """`body` with a name wherever the f(xᵢ) or wᵀx + b stands by which it is differentiated."""
    is_call = type(variable) is tree.Product and variable.text == " " and type(variable.args[1]) is tree.Group

    def put(node: Node) -> Node:
        if unwrapped(node) == variable:
            return name if node == variable else with_args(node, put(node.args[0]))
        for place in range(len(node.text) if is_call and type(node) is tree.Product else 0):
            head, group = node.args[place : place + 2]
            if (head, node.text[place], core_of(group)) == (variable.args[0], " ", variable.args[1]):
                joined = name if group is core_of(group) else _on(name, group)
                factors = [*node.args[:place], joined, *node.args[place + 2 :]]
                return put(product(factors, node.text[:place] + node.text[place + 1 :]))
        return with_args(node, *map(put, node.args)) if node.args else node

    named = put(body)
    bound = {part.args[1].text for part in nodes(body) if isinstance(part, tree.Total | tree.Stack | tree.Integral)}
    if not bound.isdisjoint(names_in(variable)):
        raise ReadError("this formula has an index that a sum in what is differentiated runs over", variable.span)
    if named == body or keys_in(variable.args[0] if is_call else variable) & attempt.known.mentions(named):
        raise ReadError("a derivative by a formula needs all its names to stand in that formula alone", variable.span)
    return named


def _on(name: Node, scripted: Node) -> Node:
    """The scripts of a bracket, on a name instead."""
    base = scripted.args[0]
    bracket = tree.Group("paren", (name,), name.span)
    return with_args(scripted, bracket if type(base) is tree.Group else _on(name, base), *scripted.args[1:])
