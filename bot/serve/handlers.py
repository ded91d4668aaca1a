"""Handles the HTTP routes: passes a client's request to the engine, and writes the answer."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, closing
from dataclasses import dataclass, replace
from functools import partial
from typing import NoReturn
from urllib.parse import urlencode

import msgspec
from aiohttp import web
from aiohttp.http_exceptions import HttpProcessingError
from aiohttp.typedefs import Handler

from bot.engine import Engine, Event, Release
from bot.providers.client import Client, Endpoint, HttpRequest
from bot.providers.failures import ProviderError
from bot.providers.profile import ProtocolName
from bot.providers.profiles import speaking
from bot.serve import requests, routes
from bot.serve.activity import Activity, RunningReply
from bot.serve.answers import ANSWERS
from bot.serve.errors import ErrorAnswer, RejectedRequestError, answer_to
from bot.serve.event_stream import EventStream
from bot.serve.guard import Guard
from bot.serve.page.routes import Page
from bot.serve.planning import ReplyPlanner
from bot.serve.requests import ClientRequest
from bot.serve.terminal import shown, summary


@dataclass(frozen=True)
class Handlers:
    endpoint: Endpoint  # With the operator's key.
    guard: Guard
    client: Client
    engine: Engine
    planner: ReplyPlanner
    activity: Activity
    page: Page
    say: Callable[[str], None]

    def application(self, max_megabytes: int) -> web.Application:
        @web.middleware
        async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
            if self.page.owns(request):
                return await self.page.answer(request)
            try:
                self.guard.check_source(request)
                return web.Response(status=204) if request.method == "OPTIONS" else await handler(request)
            except ConnectionError:
                return web.Response()  # Nobody is left to read it.
            except Exception as error:
                answer = self._answer_to(request, error)
                self.say(f"Answered {answer.status}: {answer.summary}")
                if request.method == "POST" or request.path.endswith("/models"):  # Not a browser's stray GET.
                    self.activity.note_error(answer.for_page)
                return answer.response()

        async def add_cors(request: web.Request, response: web.StreamResponse) -> None:
            if not self.page.owns(request):
                response.headers.update(self.guard.cors_headers(request))

        app = web.Application(middlewares=[guarded], client_max_size=max_megabytes << 20)
        app.on_response_prepare.append(add_cors)
        for protocol, paths in routes.REPLIES.items():
            for path in paths:
                app.router.add_post(path, partial(self._reply, protocol))
        for (method, path), upstream in routes.RELAYED.items():
            app.router.add_route(method, path, partial(self._relay, upstream))
        app.router.add_route("*", "/{path:.*}", _unknown)
        return app

    def _endpoint_for(self, request: web.Request) -> Endpoint:
        caller = self.guard.caller(request)
        return replace(self.endpoint, key=caller.key, headers=caller.headers)

    def _answer_to(self, request: web.Request, error: Exception) -> ErrorAnswer:
        answer = answer_to(error, self.endpoint.key)
        return answer.as_anthropics() if "/messages" in request.path else answer

    async def _relay(self, path: str, request: web.Request) -> web.Response:
        """Passes on a request whose answer holds none of a model's text."""
        endpoint, body = self._endpoint_for(request), None
        if "/messages" in path:
            endpoint = replace(endpoint, profile=speaking(endpoint.profile, "anthropic_messages"))
        if request.method == "POST":
            body = await requests.parsed(await _body(request)) if request.body_exists else {}
        url = endpoint.base_url + path[3:] if path.startswith("/v1/") else endpoint.root + path
        query = f"?{urlencode(list(request.query.items()))}" if request.query else ""
        answer = await self.client.fetch(endpoint, HttpRequest(url + query, body))
        if path == "/v1/models" and answer.lstrip().startswith(b"["):  # Together's, which no client reads.
            answer = b'{"object":"list","data":%b}' % answer
        return web.json_response(body=answer)

    async def _reply(self, protocol: ProtocolName, request: web.Request) -> web.StreamResponse:
        endpoint = self._endpoint_for(request)
        incoming = await requests.read(await _body(request), protocol)
        running, ending = RunningReply(shown(incoming.model)), " The client hung up."
        answer = ANSWERS[protocol](incoming, running.tally)
        with closing(EventStream(request)) as stream:
            try:
                async with aclosing(self._events(endpoint, incoming, running)) as events:
                    async for event in events:
                        if (documents := answer.add(event)) and incoming.is_streamed:
                            await stream.send(*map(answer.as_event, documents))
                running.is_whole, ending = True, ""
                if not incoming.is_streamed:
                    return web.json_response(body=msgspec.json.encode(answer.whole()))
                await stream.send(*map(answer.as_event, answer.last()), answer.end_mark)
            except ConnectionError:
                pass
            except Exception as error:
                failure = self._answer_to(request, self._explained(error, protocol))
                ending, running.problem = f" {failure.summary}", failure.for_page
                if not stream.has_begun:
                    return failure.response()
                await stream.send(answer.as_event(failure.body), answer.end_mark)
            finally:
                self.say(f"{running.model}: {summary(running.tally)}.{ending}")
                self.activity.add(running, incoming.request)
            return stream.response

    def _explained(self, error: Exception, protocol: ProtocolName) -> Exception:
        """Tells a route that the provider lacks from a model that it lacks, which has the same status."""
        profile = self.endpoint.profile
        is_missing = (
            isinstance(error, ProviderError)
            and error.status in (404, 405)
            and "model" not in error.detail.lower()
        )
        if not is_missing or protocol in ("openai_chat", profile.protocol):
            return error
        return RejectedRequestError(
            404,
            "unknown_route",
            f"{profile.label} does not serve {routes.REPLIES[protocol][0]}. {routes.ADVICE}",
        )

    async def _events(
        self, endpoint: Endpoint, incoming: ClientRequest, running: RunningReply
    ) -> AsyncGenerator[Event, None]:
        rules, target, running.lists = await self.planner.find(endpoint, incoming)
        editor, running.model = await self.planner.editor_for(target), shown(target.name)
        running.price_tables = target.profile.price_table, (editor or target).profile.price_table
        events = self.engine.reply(
            rules, target, incoming.request, Release.APPEND_ONLY, editor=editor, tally=running.tally
        )
        try:
            async with aclosing(events):
                async for event in events:
                    yield event
        finally:
            running.bias = self.planner.bias_state(rules, target)
            running.notices = self.engine.notices.of(editor or target, is_editor=editor is not None)


async def _body(request: web.Request) -> bytes:
    if request.content_type != "application/json":  # A web page may send other types without asking first.
        raise RejectedRequestError(
            415, "not_json", "The body must be JSON. Send `Content-Type: application/json`."
        )
    try:
        return await request.read()
    except web.HTTPRequestEntityTooLarge:
        raise RejectedRequestError(
            413,
            "body_too_large",
            f"A request may have {request.client_max_size >> 20} MiB. "
            "Send fewer images, or raise SERVE_MAX_MEGABYTES.",
        ) from None
    except (web.RequestPayloadError, HttpProcessingError):
        raise RejectedRequestError(
            400, "invalid_body", "The body's encoding is broken. Send it plain."
        ) from None


async def _unknown(_request: web.Request) -> NoReturn:
    served = ", ".join(paths[0] for paths in routes.REPLIES.values())
    raise RejectedRequestError(
        404,
        "unknown_route",
        f"So that no text goes unchecked, Hushword gives it only by POST to {served}. {routes.ADVICE}",
    )
