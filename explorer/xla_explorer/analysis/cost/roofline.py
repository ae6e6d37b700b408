"""The roofline plot."""

from __future__ import annotations

import math

from ..display import quantity
from ..plots import Canvas, Plot, scale
from .ledger import Ledger
from .peaks import Peaks

_MOST_POINTS = 400


def roofline(
    ledger: Ledger, peaks: Peaks, seconds: float | None = None, width: int = 640, height: int = 320
) -> Plot:
    """Kernels are not timed one by one, so each stands on the roof, sized by its least time."""

    def least_seconds(flops: float, size: float) -> float:
        return max(flops / peaks.flops, size / peaks.bandwidth)

    total = ledger.total
    rows = [row for row in ledger.rows if row.work.flops and row.work.bytes]
    rows.sort(key=lambda row: -least_seconds(row.work.flops, row.work.bytes))
    rows = rows[:_MOST_POINTS]
    ridge = math.log10(peaks.flops / peaks.bandwidth)
    reached = total.flops / seconds if seconds and total.flops and total.bytes else None
    spread = [ridge - 1, ridge + 0.5, *(math.log10(row.work.intensity) for row in rows)]
    spread += [math.log10(total.intensity)] if reached else []
    x_low, x_high = math.floor(min(spread) - 0.1), math.ceil(max(spread) + 0.1)
    top, slope = math.log10(peaks.flops), math.log10(peaks.bandwidth)
    y_low = math.floor(min(slope + x_low, math.log10(reached or peaks.flops) - 0.2))
    y_high = max(top, math.log10(reached or peaks.flops)) + 0.5
    canvas = Canvas(width, height)
    left, right, roof, floor = 86, width - 16, 20, height - 32
    x, y = scale(x_low, x_high, left, right), scale(y_low, y_high, floor, roof)
    for power in range(x_low, x_high + 1):
        canvas.line((x(power), roof), (x(power), floor))
        canvas.text(x(power), floor + 13, quantity(10.0**power), "middle")
    for power in range(
        y_low, math.floor(y_high) + 1, math.ceil(16 * (y_high - y_low) / (floor - roof))
    ):
        canvas.line((left, y(power)), (right, y(power)))
        canvas.text(left - 5, min(y(power) + 4, floor), quantity(10.0**power, "FLOP/s"), "end")
    canvas.text((left + right) / 2, height - 5, "FLOPs per byte", "middle")
    about = f"{quantity(peaks.flops, 'FLOP/s')}, {quantity(peaks.bandwidth, 'B/s')} ({peaks.about})"
    canvas.text(6, 13, f"Peaks: {about}", fill="ink")
    corners = (x(x_low), y(slope + x_low)), (x(ridge), y(top)), (right, y(top))
    canvas.line(*corners, stroke="ink", stroke_width="1.5")
    longest = least_seconds(rows[0].work.flops, rows[0].work.bytes) if rows else 1
    for name, work, _, place in rows:
        position = math.log10(work.intensity)
        canvas.add(
            "circle",
            cx=x(position),
            cy=y(min(top, slope + position)),
            r=2.5 + 6 * math.sqrt(least_seconds(work.flops, work.bytes) / longest),
            fill="blue" if position < ridge else "orange",
            fill_opacity=0.55,
            tip=f"{name}: {quantity(work.flops, 'FLOP')}, {quantity(work.bytes, 'B')}",
            data_place="/".join(place),
        )
    legend = [("blue", "limited by memory"), ("orange", "limited by arithmetic")]
    if reached:
        legend.append(("green", f"whole run: {quantity(reached, 'FLOP/s')}"))
        at = {"cx": x(math.log10(total.intensity)), "cy": y(math.log10(reached))}
        canvas.add(
            "circle", cx=at["cx"], cy=at["cy"], r=5, fill="green", stroke="ink", tip=legend[-1][1]
        )
    for index, (colour, text) in enumerate(reversed(legend)):
        canvas.add("circle", cx=right - 8, cy=floor - 11 - 14 * index, r=4, fill=colour)
        canvas.text(right - 16, floor - 7 - 14 * index, text, "end")
    return canvas.finish(f"Roofline against {about}")
