"""What a provider's list says of one model. The chosen model's card is stored with a server's settings."""

from msgspec import Struct


class ModelCard(Struct, frozen=True, omit_defaults=True):
    id: str
    hub_id: str | None = None
    tokenizer_label: str | None = None
    parameters: frozenset[str] | None = None  # None where the provider does not say.
    context: int | None = None
    takes_images: bool = False
    must_think: bool = False
    owner: str | None = None  # A self-hosted server gives its own name here.
    vocabulary_size: int | None = None
    efforts: tuple[str, ...] = ()  # Of thinking, where the provider names them.
    longest_reply: int | None = None  # In tokens.
    expires: str | None = None  # The day, as in 2027-01-14.
