"""Lists the protocols in which a model can be asked. Each builds a request, and reads its answer."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from bot.providers.client import Endpoint, HttpRequest
from bot.providers.profile import ProtocolName
from bot.providers.prompt import Prompt
from bot.providers.protocols import anthropic_answer, anthropic_request, openai_chat, text_completion
from bot.providers.protocols.reading import AnswerReader
from bot.providers.target import Target


class WireProtocol(NamedTuple):
    request: Callable[[Target, Prompt], HttpRequest]  # Leaves out what the target is known not to take.
    reader: Callable[[Endpoint, bool], AnswerReader]  # The flag says whether the answer is relayed.


PROTOCOLS: Mapping[ProtocolName, WireProtocol] = {
    "openai_chat": WireProtocol(openai_chat.request, openai_chat.ChunkReader),
    "anthropic_messages": WireProtocol(anthropic_request.request, anthropic_answer.MessageReader),
    "openai_text": WireProtocol(text_completion.openai_request, text_completion.OpenAiReader),
    "llama_text": WireProtocol(text_completion.llama_request, text_completion.LlamaReader),
}
