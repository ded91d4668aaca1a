"""Holds what a command needs to ask a server's model itself, outside any reply."""

from bot.admin.updater import ServerUpdater
from bot.chat.endpoints import Endpoints
from bot.chat.meter import UsageMeter
from bot.chat.route import Router
from bot.providers.client import Client


class ModelCaller:
    def __init__(
        self, updater: ServerUpdater, router: Router, endpoints: Endpoints, client: Client, meter: UsageMeter
    ) -> None:
        self._updater = updater
        self._router = router
        self._endpoints = endpoints
        self._client = client
        self._meter = meter
