"""Guesses what a list's numbers mean. An anti-slop list must never become a positive bias."""

from collections.abc import Sequence

from bot.presets.rows import Numbers, Row, number

_STRAY_SHARE = 0.1

EXPLANATIONS: dict[Numbers, str] = {
    "bias": "Words with a positive number will come up more often. If the numbers only count overused words, "
    "upload the file again with `numbers:counts` to ban them.",
    "multipliers": "Its numbers were read as how much rarer each word should be: 0.5 is half as likely. "
    "Upload it with `bias:-100` to ban them all, or with `numbers:bias` if the numbers are biases.",
    "counts": "Its numbers were read as counts of how often each term was seen, so all are treated alike. "
    "If they are biases, upload it again with `numbers:bias`.",
}


def guess(rows: Sequence[Row]) -> Numbers:
    """Guesses what the numbers mean.

    Positive numbers are a bias only beside a fair share of negative ones: one may be a slip.
    """
    if 2 * sum(isinstance(row.term, tuple) for row in rows) >= len(rows):
        return "bias"  # No anti-slop list is made of token ids.
    values = [-1 if row.value is False else number(row.value) for row in rows if not row.is_bias]
    positive = [value for value in values if value is not None and value > 0]
    negative = sum(value is not None and value < 0 for value in values)
    over_the_scale = sum(value > 100 for value in positive)
    if not positive or (negative > _STRAY_SHARE * (negative + len(positive)) and negative >= over_the_scale):
        return "bias"
    return (
        "multipliers"
        if 2 * sum(value < 1 for value in positive) >= len(positive)
        or (min(positive) < 1 and max(positive) == 1)
        else "counts"
    )
