"""Who may chat."""

from bot.storage.records import Access
from bot.ui import markdown as md


def _cap(tokens: int) -> str:
    return f"{tokens:,}" if tokens else "no cap"


def access(chosen: Access) -> str:
    channels = ", ".join(f"<#{channel}>" for channel in sorted(chosen.channels))
    roles = ", ".join(f"<@&{role}>" for role in sorted(chosen.roles))
    return md.lines(
        "**Access**",
        f"- Channels: {channels or 'all'}",
        f"- Roles: {roles + ', and admins' if roles else 'everyone'}",
        f"- Cooldown: {f'{chosen.cooldown:,} s for each member' if chosen.cooldown else 'none'}",
        f"- Replies at once: {chosen.max_replies}",
        f"- Tokens a day: {_cap(chosen.daily_tokens)} for the server, "
        f"{_cap(chosen.member_daily_tokens)} for each member",
    )
