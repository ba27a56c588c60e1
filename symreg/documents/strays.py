"""A sum that runs over one index while its terms have another, which stands nowhere else."""

from symreg.documents.context import Context
from symreg.documents.decisions import Chain, Decision
from symreg.documents.outline import Link
from symreg.documents.steps import StepKind
from symreg.notation import Node, nodes, tree
from symreg.notation.names import keys_in
from symreg.notation.reach import free_script_letters
from symreg.notation.syntax import EMPTY, names_in, replaced
from symreg.notation.vocabulary import INDEX_LETTERS
from symreg.verify import Judgement, Mistake, Verdict


def stray_index(link: Link, chain: Chain, context: Context) -> Decision | None:
    """Only where it first stands. Such a formula cannot be what its author means, even as a definition."""
    earlier = set(nodes(chain.last)) if link.before else set()
    for side in link.nodes[bool(link.before) :]:
        for total in (node for node in nodes(side) if isinstance(node, tree.Total) and node not in earlier):
            if stray := _stray(total, side, link, context):
                kind = "sum" if type(total) is tree.Sum else "product"
                message = f"this {kind} runs over {total.args[1].text}, but its terms have {stray} in its place"
                judgement = Judgement(Verdict.DOUBTFUL, None, message, Mistake.OTHER, total.span)
                return Decision(StepKind.REWRITE if link.before else StepKind.CLAIM, judgement)
    return None


def _stray(total: Node, side: Node, link: Link, context: Context) -> str:
    body, index = total.args[:2]
    if index.text not in INDEX_LETTERS or index.style == "implied" or index.text in names_in(body):
        return ""
    if any(type(node) in (tree.Opaque, tree.Dots) for node in nodes(body)):
        return ""
    if any(index.text in names_in(fact.body) for fact in context.definitions(keys_in(body)) if fact.is_name):
        return ""  # a name in the terms may hold the index
    around = [node for node in nodes(side) if isinstance(node, tree.Total) and total in nodes(node.args[0])]
    sizes = (limit for node in nodes(*link.nodes) if isinstance(node, tree.Total) for limit in node.args[2:])
    outside = [replaced(each, total, EMPTY) for each in (link.first.left.node, *link.nodes)]
    known = {letter for each in outside for letter in free_script_letters(each)}
    known |= {node.args[1].text for node in around} | keys_in(*sizes)
    return next((letter for letter in free_script_letters(body) if letter in INDEX_LETTERS - known), "")
