"""What the benchmarks on real prose share."""

import json
import re
import sys
import zlib
from collections import Counter

from aiohttp import web

from bot.demo import convert, llama
from tests.vocabularies import SAMPLES

TERMS, PHRASES = "antislop-prob-adjustments.json", "antislop-phrase-counts.json"


def sample(name):
    if not (SAMPLES / name).exists():
        sys.exit(f"This benchmark needs {name} in {SAMPLES}; docs/benchmarks.md says where it is from.")
    return json.loads((SAMPLES / name).read_bytes())


def terms_of(name):
    return [term for term, _ in sample(name)]


def recorded():
    """Each model's prompts and replies."""
    return sample("recorded-replies.json")


def smollm2(size):
    return convert.demo_model(llama.cache_folder(), f"HuggingFaceTB/SmolLM2-{size}-Instruct")


def plain_regex(terms):
    """Finds the terms without the matcher that is under test."""
    forms = (re.escape(term.strip()).replace("’", "'").replace("'", "['’]") for term in terms)
    sources = (form.replace(r"\ ", r"[*_]*\s+[*_]*") for form in sorted(forms, key=len, reverse=True))
    edged = (rf"(?<![^\W_]){source}" if source[0].isalnum() else source for source in sources)
    return re.compile(rf"(?i)(?:{'|'.join(edged)})(?:(?<=\W)|(?![^\W_]))")


def regex_for(text, terms):
    """The same for one text. Leaving out the terms whose letters it lacks makes it far quicker."""
    lower = text.lower()
    near = [term for term in terms if all(word in lower for word in re.findall("[a-z]+", term.lower()))]
    return plain_regex(near or terms[:1])


def leaks(texts, terms):
    return sum(bool(regex_for(text, terms).search(text)) for text in texts)


class Relay:
    """Stands before the model: seeds each request, counts them, and can drop the bias as Ollama does."""

    def __init__(self, http, url):
        self._http, self._url = http, url
        self.drops_bias = False
        self.seen = Counter()

    async def handle(self, request):
        if request.method == "GET":
            async with self._http.get(f"{self._url}/models") as models:
                return web.json_response(await models.json())
        body = await request.json()
        messages = json.dumps(body["messages"])
        self.seen[messages] += 1
        body["seed"] = zlib.crc32(f"{self.seen[messages]}{messages}".encode()) >> 1
        if self.drops_bias:
            body.pop("logit_bias", None)
        async with self._http.post(f"{self._url}/chat/completions", json=body) as upstream:
            response = web.StreamResponse(
                status=upstream.status, headers={"Content-Type": upstream.content_type}
            )
            await response.prepare(request)
            try:
                async for block in upstream.content.iter_any():
                    await response.write(block)
            except ConnectionError:
                pass  # The bot closed the stream after a hit.
        return response
