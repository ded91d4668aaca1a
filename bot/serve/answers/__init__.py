"""Lists the shapes in which a client is answered, one for each protocol."""

from collections.abc import Mapping

from bot.providers.profile import ProtocolName
from bot.serve.answers.answer import ClientAnswer
from bot.serve.answers.chat import ChatCompletion
from bot.serve.answers.messages import Message
from bot.serve.answers.text import LlamaCompletion, TextCompletion

ANSWERS: Mapping[ProtocolName, type[ClientAnswer]] = {
    "openai_chat": ChatCompletion,
    "anthropic_messages": Message,
    "openai_text": TextCompletion,
    "llama_text": LlamaCompletion,
}
