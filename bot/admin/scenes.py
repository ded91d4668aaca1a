"""Starts, changes and ends a channel's scene."""

from collections.abc import Callable, Container, Sequence

from msgspec.structs import replace

from bot.admin.stale_forms import check_unchanged
from bot.admin.updater import ServerUpdater
from bot.errors import UserError
from bot.storage.records import Recap, RecapPart, Scene

MAX_SCENES = 200
MEMBERS_SCENES = 5  # For one member who is no editor.
_IDLE_TIMES = 5  # With the idle ones, there may be this many times as many.
_CHECKED_PARTS = 50
MAX_CAST = 8
MAX_NOTE = 4000
NO_RECAP = "This scene keeps no recap. `/scene recap on:True` turns it on."
NO_SCENE = "No scene is running here. `/scene start` begins one."


class TooManyScenesError(UserError):
    def __init__(self, message: str, channel_ids: Sequence[int]) -> None:
        super().__init__(message)
        self.channel_ids = channel_ids  # Of the scenes that were counted.


class Scenes:
    def __init__(self, updater: ServerUpdater) -> None:
        self._updater = updater

    async def start(
        self, guild_id: int, channel_id: int, scene: Scene, *, is_editor: bool, idle: Container[int] = ()
    ) -> Scene:
        """Begins a scene. Those in the `idle` channels do not count towards a limit."""
        async with self._updater.edit(guild_id) as edit:
            if channel_id in (scenes := edit.server.scenes):
                raise UserError(
                    "A scene is running here already. `/scene join` adds a character to it, "
                    "`/scene forget` starts it afresh, and `/scene end` ends it."
                )
            own = [
                place for place, each in scenes.items() if each.owner_id == scene.owner_id and not is_editor
            ]
            for counted, most, advice in (
                (own, MEMBERS_SCENES, "A member may have {} scenes. `/scene end` in one of yours ends it."),
                (
                    list(scenes),
                    MAX_SCENES,
                    "A server may have {} scenes. An admin can end some in `/scene list`.",
                ),
            ):
                if sum(place not in idle for place in counted) >= most or len(counted) >= most * _IDLE_TIMES:
                    raise TooManyScenesError(advice.format(most), counted)
            await edit.write_scenes({**scenes, channel_id: scene})
        return scene

    async def join(self, guild_id: int, channel_id: int, key: str, always: bool | None) -> Scene:
        def change(scene: Scene) -> Scene:
            if len(cast := tuple(dict.fromkeys((*scene.characters, key)))) > MAX_CAST:
                raise UserError(f"A scene may have {MAX_CAST} characters. Take one out with `/scene leave`.")
            return replace(scene, characters=cast, always=scene.always if always is None else always)

        return await self._change(guild_id, channel_id, change)

    async def leave(self, guild_id: int, channel_id: int, key: str) -> Scene:
        def change(scene: Scene) -> Scene:
            if key not in scene.characters:
                raise UserError("That character is not in this scene. `/scene show` says who is.")
            if len(scene.characters) == 1:
                raise UserError("That is the scene's only character. `/scene end` ends the scene.")
            return replace(scene, characters=tuple(each for each in scene.characters if each != key))

        return await self._change(guild_id, channel_id, change)

    async def note(self, guild_id: int, channel_id: int, text: str, replaces: str | None = None) -> Scene:
        """Adds the text to the note, or puts it in the place of the note that a form has shown."""

        def change(scene: Scene) -> Scene:
            check_unchanged("The note", replaces, scene.note)
            note = f"{scene.note * (replaces is None)}\n{text}".replace("\0", "").strip()
            if len(note) > MAX_NOTE:
                raise UserError(
                    f"A scene's note may have {MAX_NOTE:,} characters. `/scene note` without `text` opens "
                    "it, so that you can shorten it."
                )
            return replace(scene, note=note)

        return await self._change(guild_id, channel_id, change)

    async def turn_recap(self, guild_id: int, channel_id: int, *, on: bool) -> Scene:
        """Turns the recap on or off. Turning it off erases it."""
        return await self._change(
            guild_id, channel_id, lambda old: replace(old, has_recap=on, recap=old.recap if on else Recap())
        )

    async def edit_recap(self, guild_id: int, channel_id: int, text: str, replaces: str) -> Scene:
        def change(scene: Scene) -> Scene:
            if not scene.has_recap:
                raise UserError(NO_RECAP)
            check_unchanged("The recap", replaces, scene.recap.text)
            return replace(
                scene,
                recap=replace(
                    scene.recap, text=text.replace("\0", "").strip(), is_edited=True, is_withheld=False
                ),
            )

        return await self._change(guild_id, channel_id, change)

    async def fold_recap(
        self, guild_id: int, channel_id: int, read: Scene, text: str, part: RecapPart
    ) -> None:
        """Saves a longer recap, unless the scene has changed since it was `read`."""

        def change(scene: Scene) -> Scene:
            old, new = ((each.starts_after, each.has_recap, each.recap) for each in (read, scene))
            parts = (*scene.recap.parts, part)[-_CHECKED_PARTS:]
            return (
                replace(scene, recap=replace(scene.recap, text=text, until=part.last, parts=parts))
                if old == new
                else scene
            )

        await self._change(guild_id, channel_id, change)

    async def accept_edit(self, guild_id: int, channel_id: int, first: int, edited_at: int) -> None:
        """Records that the recap's part which begins at `first` holds for the edits up to this one."""

        def change(scene: Scene) -> Scene:
            parts = tuple(
                replace(each, seen_until=max(each.seen_until, edited_at)) if each.first == first else each
                for each in scene.recap.parts
            )
            return replace(scene, recap=replace(scene.recap, parts=parts))

        await self._change(guild_id, channel_id, change)

    async def withdraw_recap(self, guild_id: int, channel_id: int) -> None:
        """Erases a recap that may tell of a deleted message. An edited one is only withheld."""

        def change(scene: Scene) -> Scene:
            kept = replace(scene.recap, is_withheld=True, parts=())
            return replace(scene, recap=kept if scene.recap.is_edited else Recap())

        await self._change(guild_id, channel_id, change)

    async def forget(self, guild_id: int, channel_id: int, up_to: int) -> Scene:
        return await self._change(
            guild_id, channel_id, lambda old: replace(old, recap=Recap(), starts_after=up_to)
        )

    async def end(self, guild_id: int, channel_id: int, expected: Scene | None = None) -> Scene:
        async with self._updater.edit(guild_id) as edit:
            scenes = dict(edit.server.scenes)
            if (scene := scenes.pop(channel_id, None)) is None:
                raise UserError("That scene has ended already." if expected else NO_SCENE)
            if expected and expected.starts_after != scene.starts_after:
                raise UserError(
                    "That scene has been started anew since, so it stays. Run `/scene list` again."
                )
            await edit.write_scenes(scenes)
        return scene

    async def _change(self, guild_id: int, channel_id: int, change: Callable[[Scene], Scene]) -> Scene:
        async with self._updater.edit(guild_id) as edit:
            if channel_id not in (scenes := edit.server.scenes):
                raise UserError(NO_SCENE)
            await edit.write_scenes({**scenes, channel_id: change(scenes[channel_id])})
        return edit.server.scenes[channel_id]
