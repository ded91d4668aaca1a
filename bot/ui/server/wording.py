"""Who may chat."""

from bot.storage.records import Access
from bot.ui import markdown as md


def access(chosen: Access) -> str:
    channels = ", ".join(f"<#{channel}>" for channel in sorted(chosen.channels))
    roles = ", ".join(f"<@&{role}>" for role in sorted(chosen.roles))
    return md.lines(
        "**Access**",
        f"- Channels: {channels or 'all'}",
        f"- Roles: {roles + ', and admins' if roles else 'everyone'}",
        f"- Cooldown: {f'{chosen.cooldown:,} s for each member' if chosen.cooldown else 'none'}",
        f"- Replies at once: {chosen.max_replies}",
    )
