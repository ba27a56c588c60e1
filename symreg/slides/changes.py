"""What a step changed, where its author did not say."""

from symreg.expr import Add, Expr, Mul, Named, children


def differences(old: Expr, new: Expr) -> tuple[Expr, ...]:
    """The smallest parts of `new` that `old` does not have in the same place."""
    if old == new:
        return ()
    before, after = children(old), children(new)
    if type(old) is not type(new) or isinstance(new, Named) or not after:
        return (new,)
    if isinstance(new, Add | Mul):
        gone, fresh = [part for part in before if part not in after], [part for part in after if part not in before]
        if not fresh or len(fresh) == len(after):
            return (new,)
        return differences(gone[0], fresh[0]) if len(gone) == len(fresh) == 1 else tuple(fresh)
    pairs = [(was, now) for was, now in zip(before, after, strict=False) if was != now]
    return differences(*pairs[0]) if len(pairs) == 1 and len(before) == len(after) else (new,)
