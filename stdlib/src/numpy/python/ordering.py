# Sorting and searching

from typing import Any


def sort(a: Any, axis: int | None = -1, kind: str | None = None, *, stable: Any = None) -> ndarray:
    a, axis = _flat_unless(a, axis)
    return _laid_out_like(swapaxes(_sorted(swapaxes(a, axis, -1), False), axis, -1), a)


def _laid_out_like(result: ndarray, model: ndarray) -> ndarray:
    return result if _is_packed(result) and _is_packed(model) else _filled(zeros_like(model, result.dtype), result)


def argsort(a: Any, axis: int | None = -1, kind: str | None = None, *, stable: Any = None) -> ndarray:
    a, axis = _flat_unless(a, axis)
    # The two zeros are equal keys, and so are all NaNs.
    keys = where(isnan(a), nan, a + 0.0) if a.dtype.kind == "f" else a
    return ascontiguousarray(swapaxes(_sorted(swapaxes(keys, axis, -1), True), axis, -1))


def lexsort(keys: Any, axis: int = -1) -> ndarray:
    keys = [asarray(key) for key in keys]
    if not keys or len({key.shape for key in keys}) > 1:
        raise ValueError("`lexsort` needs keys of one shape")
    order = argsort(keys[0], axis)
    for key in keys[1:]:
        order = take_along_axis(order, argsort(take_along_axis(key, order, axis), axis), axis)
    return order


def unique(
    ar: Any, return_index: bool = False, return_inverse: bool = False, return_counts: bool = False, axis: Any = None
) -> Any:
    ar = asarray(ar)
    items = reshape(ar, -1) if axis is None else moveaxis(ar, axis, 0)
    if axis is None and not (return_index or return_inverse):
        ordered = _sorted(items, False)
    else:
        order = lexsort(items.reshape(len(items), prod(items.shape[1:], dtype=int)).T[::-1])
        ordered = items[order]
    is_first, differs = ones(len(items), bool), ordered[1:] != ordered[:-1]
    if axis is not None:
        differs = any(differs, tuple(range(1, items.ndim)))
    elif ar.dtype.kind == "f":
        differs &= ~isnan(ordered[:-1])
    is_first[1:] = differs
    results = [moveaxis(ordered[is_first], 0, axis or 0)]
    if return_index:
        results.append(order[is_first])
    if return_inverse:
        inverse = zeros(len(items), int)
        inverse[order] = cumsum(is_first) - 1
        results.append(inverse.reshape(ar.shape if axis is None else -1))
    if return_counts:
        results.append(diff(append(nonzero(is_first)[0], len(items))))
    return results[0] if len(results) == 1 else tuple(results)


def searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    if side not in ("left", "right"):
        raise ValueError("the side must be 'left' or 'right'")
    v = asarray(v)
    return _search(a, v.reshape(-1), side == "right").reshape(v.shape)[()]


def isin(element: Any, test_elements: Any, *, invert: bool = False) -> ndarray:
    element, known = asarray(element), sort(test_elements, None)
    if not known.size:
        return full(element.shape, invert, bool)
    return asarray((known[minimum(searchsorted(known, element), known.size - 1)] == element) != invert)


def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None) -> Any:
    x, xp, fp = asarray(x, float), asarray(xp, float), asarray(fp, complex if iscomplexobj(fp) else float)
    if xp.ndim != 1 or xp.shape != fp.shape or not xp.size:
        raise ValueError("`xp` and `fp` must be lines of one length, and not empty")
    if period is not None:
        x, order = x % abs(period), argsort(xp % abs(period))
        xp, fp = xp[order] % abs(period), fp[order]
        xp, fp = r_[xp[-1] - abs(period), xp, xp[0] + abs(period)], r_[fp[-1], fp, fp[0]]
    before = clip(searchsorted(xp, x, "right") - 1, 0, len(xp) - 1)
    slopes = append(diff(fp) / diff(xp), 0.0)
    inside = slopes[before] * (x - xp[before]) + fp[before]
    if not all(isfinite(slopes)):
        after = minimum(before + 1, len(xp) - 1)
        inside = where(isnan(inside), slopes[before] * (x - xp[after]) + fp[after], inside)
        inside = where((x == xp[before]) | ~isnan(x) & (fp[before] == fp[after]), fp[before], inside)
    ends = fp[0] if left is None else left, fp[-1] if right is None else right
    return where(x < xp[0], ends[0], where(x > xp[-1], ends[1], inside))[()]


def median(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    a = asarray(a)
    axes = _axes(axis, a.ndim)
    moved = moveaxis(a, axes, range(-len(axes), 0))
    lanes = sort(moved.reshape(*moved.shape[: a.ndim - len(axes)], _count_along(a, axes)))
    middle = mean(lanes[..., (lanes.shape[-1] - 1) // 2 : lanes.shape[-1] // 2 + 1], -1)
    middle = where(any(isnan(lanes[..., -1:]), -1), nan, middle)
    return (expand_dims(middle, axes) if keepdims else middle)[()]


def flatnonzero(a: Any) -> ndarray:
    return nonzero(reshape(a, -1))[0]


def argwhere(a: Any) -> ndarray:
    return array(nonzero(a)).T if ndim(a) else argwhere([a])[:, :0]
