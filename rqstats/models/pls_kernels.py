"""The passes of a PLS fit over some rows of X."""

from typing import Any

import numpy as np

from rqstats.core.arrays import Floats, Ints, compiled

Four = tuple[float, float, float, float]  # one for each row in hand


@compiled(reorder_sums=True)
def moments(x: Floats, rows: Ints, y: Floats, sums: Floats, cross: Floats) -> None:
    """With D the rows less their first: each column's sums of D and D^2, and Y'D."""
    first, total, squares = x[rows[0]], sums[0], sums[1]
    for start in range(0, len(rows), 4):
        ia, ib, ic, id = _four(rows, start)
        a, b, c, d = x[ia], x[ib], x[ic], x[id]
        b, c, d = b if ib != ia else first, c if ic != ia else first, d if id != ia else first
        for j in range(len(first)):
            e, f, g, h = _less(a[j], b[j], c[j], d[j], first[j])
            total[j] += e + f + g + h
            squares[j] += e * e + f * f + g * g + h * h
        for target in range(len(cross)):
            cross_row, (ya, yb, yc, yd) = cross[target], _four(y[:, target], start)
            for j in range(len(first)):
                e, f, g, h = _less(a[j], b[j], c[j], d[j], first[j])
                cross_row[j] += ya * e + yb * f + yc * g + yd * h


@compiled(inline=True)
def _less(a: float, b: float, c: float, d: float, origin: float) -> Four:
    """Four values less the origin, in float64."""
    wide = np.float64(origin)
    return a - wide, b - wide, c - wide, d - wide


@compiled(inline=True)
def _four(rows: Any, start: int) -> tuple[Any, Any, Any, Any]:
    """Four entries from `start` on. The first stands in for those beyond the end."""
    left = len(rows) - start
    return (
        rows[start],
        rows[start + (left > 1)],
        rows[start + 2 * (left > 2)],
        rows[start + 3 * (left > 3)],
    )


@compiled(inline=True)
def _stored(scores: Floats, rows: Ints, start: int, sums: Four, offset: float) -> Four:
    """Store four scores, and return them with 0 for the stand-ins."""
    ia, ib, ic, id = _four(rows, start)
    a, b, c, d = sums[0] - offset, sums[1] - offset, sums[2] - offset, sums[3] - offset
    scores[id], scores[ic], scores[ib], scores[ia] = d, c, b, a
    return a, b * (ib != ia), c * (ic != ia), d * (id != ia)


@compiled(reorder_sums=True)
def project_one(
    x: Floats,
    rows: Ints,
    fits: Ints,
    directions: Floats,
    offsets: Floats,
    scores: Floats,
    products: Floats,
) -> None:
    """Give the fit its scores t = X direction - offset, and add X't to its product.

    While four rows arrive from memory, the four before them are added up from the cache.
    """
    u, p = directions[fits[0]], products[fits[0]]
    e = f = g = h = x[0]
    te = tf = tg = th = 0.0
    for step in range(0, len(rows) + 4, 4):
        start = step if step < len(rows) else 0
        ia, ib, ic, id = _four(rows, start)
        a, b, c, d = x[ia], x[ib], x[ic], x[id]
        ta = tb = tc = td = 0.0
        for j in range(len(u)):
            ta, tb, tc, td = ta + a[j] * u[j], tb + b[j] * u[j], tc + c[j] * u[j], td + d[j] * u[j]
            p[j] += te * e[j] + tf * f[j] + tg * g[j] + th * h[j]
        te, tf, tg, th = _stored(scores[fits[0]], rows, start, (ta, tb, tc, td), offsets[fits[0]])
        e, f, g, h = a, b, c, d


@compiled(reorder_sums=True, inline=True)
def _dots(
    a: Floats, b: Floats, c: Floats, d: Floats, u: Floats, v: Floats, w: Floats
) -> tuple[Four, Four, Four]:
    """Four rows times three directions, which fill the processor's registers."""
    ua = ub = uc = ud = va = vb = vc = vd = wa = wb = wc = wd = 0.0
    for j in range(len(u)):
        ua, ub, uc, ud = ua + a[j] * u[j], ub + b[j] * u[j], uc + c[j] * u[j], ud + d[j] * u[j]
        va, vb, vc, vd = va + a[j] * v[j], vb + b[j] * v[j], vc + c[j] * v[j], vd + d[j] * v[j]
        wa, wb, wc, wd = wa + a[j] * w[j], wb + b[j] * w[j], wc + c[j] * w[j], wd + d[j] * w[j]
    return (ua, ub, uc, ud), (va, vb, vc, vd), (wa, wb, wc, wd)


@compiled(reorder_sums=True)
def project_three(
    x: Floats,
    rows: Ints,
    fits: Ints,
    directions: Floats,
    offsets: Floats,
    scores: Floats,
    products: Floats,
) -> None:
    """`project_one` for three fits, in about half the time of one after the other."""
    u, v, w = directions[fits[0]], directions[fits[1]], directions[fits[2]]
    p, q, r = products[fits[0]], products[fits[1]], products[fits[2]]
    for start in range(0, len(rows), 4):
        ia, ib, ic, id = _four(rows, start)
        a, b, c, d = x[ia], x[ib], x[ic], x[id]
        us, vs, ws = _dots(a, b, c, d, u, v, w)
        ua, ub, uc, ud = _stored(scores[fits[0]], rows, start, us, offsets[fits[0]])
        va, vb, vc, vd = _stored(scores[fits[1]], rows, start, vs, offsets[fits[1]])
        wa, wb, wc, wd = _stored(scores[fits[2]], rows, start, ws, offsets[fits[2]])
        for j in range(len(u)):
            e, f, g, h = a[j], b[j], c[j], d[j]
            p[j] += ua * e + ub * f + uc * g + ud * h
            q[j] += va * e + vb * f + vc * g + vd * h
            r[j] += wa * e + wb * f + wc * g + wd * h
