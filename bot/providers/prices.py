"""Works out what a request cost, by the price table that the genai-prices package ships."""

from datetime import datetime

from bot.providers.events import Usage


def dollars(usage: Usage, table: str | None, model: str, at: datetime) -> float | None:
    """Returns the cost by the provider's own figure, or else by the table, or else None. Blocks."""
    if usage.cost is not None or table is None:
        return usage.cost
    import genai_prices  # It takes 20 MB, which a host with only a local model need not spend.

    counts = genai_prices.Usage(
        input_tokens=usage.prompt_tokens,
        cache_read_tokens=min(usage.cached_tokens, usage.prompt_tokens),
        cache_write_tokens=usage.cache_write_tokens or None,
        output_tokens=usage.completion_tokens,
    )
    try:
        price = genai_prices.calc_price(counts, model, provider_id=table, genai_request_timestamp=at)
    except (LookupError, ValueError):
        return None
    return float(price.total_price)
