"""What a step changed, for slides to highlight."""

from symreg.expr import Add, Expr, Named, children


def differences(old: Expr, new: Expr) -> tuple[Expr, ...]:
    """The smallest parts of `new` that hold all its differences from `old`."""
    if old == new:
        return ()
    olds, news = children(old), children(new)
    if type(old) is not type(new) or isinstance(new, Named):
        return tuple(term for term in news if term != old) if isinstance(new, Add) and old in news else (new,)
    gone, come = [part for part in olds if part not in news], [part for part in news if part not in olds]
    if len(gone) == len(come) == 1 or 0 < len(gone) == len(come) < len(news):
        return tuple(part for before, after in zip(gone, come, strict=True) for part in differences(before, after))
    return tuple(come) if 0 < len(come) < len(news) else (new,)
