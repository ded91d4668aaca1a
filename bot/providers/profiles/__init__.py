"""Lists what each provider accepts, by its maker's documents, its source and public reports."""

from dataclasses import replace

from bot.providers.profile import Prefill, Profile, ProtocolName
from bot.providers.profiles.engines import CUSTOM, ENGINES
from bot.providers.profiles.hosts import HOSTS, OPENROUTER
from bot.providers.profiles.makers import ANTHROPIC, MAKERS

__all__ = ["ENGINES", "PROFILES", "profile_for", "speaking"]

PROFILES = {profile.key: profile for profile in (OPENROUTER, *MAKERS, *HOSTS, CUSTOM)}
_OF_MESSAGES = (
    *(
        "protocol",
        "headers",
        "bias",
        "samplers",
        "sent_with",
        "refuses",
        "not_beside",
        "ranges",
        "constraints",
    ),
    *("top_logprobs", "phrase_bans", "thinking", "asks_for_usage", "session_field"),
)


def speaking(profile: Profile, protocol: ProtocolName) -> Profile:
    """Returns the profile for a client that speaks another protocol to the provider than we would."""
    if (protocol == "anthropic_messages") == (profile.protocol == "anthropic_messages"):
        return profile
    if protocol != "anthropic_messages":  # Anthropic has a route for OpenAI's clients.
        return replace(profile, protocol="openai_chat", key_headers=CUSTOM.key_headers)
    known_for = tuple(
        name for each in (profile, ANTHROPIC) if each.prefill for name in each.prefill.known_for
    )
    return replace(
        profile,
        key_headers=(*profile.key_headers, *ANTHROPIC.key_headers),
        prefill=Prefill(known_for=known_for),
        **{name: getattr(ANTHROPIC, name) for name in _OF_MESSAGES},
    )


def profile_for(provider: str, owner: str | None) -> Profile:
    profile = PROFILES[provider]
    return ENGINES.get((owner or "").lower(), profile) if profile is CUSTOM else profile
