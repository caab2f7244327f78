"""The model client, and its failures in plain words."""

import os
from typing import get_args

import httpx2
from pydantic_ai import exceptions
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings, ThinkingEffort, ThinkingLevel

from pt.chat.endpoint import Endpoint
from pt.errors import PtError
from pt.plankjson import as_object, as_text

_LEVELS: dict[str, ThinkingLevel] = {each: each for each in get_args(ThinkingEffort)}
_LEVELS |= {"none": False, "off": False}


def client() -> httpx2.AsyncClient:
    """Follows no redirect, which would carry the conversation to a server that nobody named."""
    return httpx2.AsyncClient(timeout=httpx2.Timeout(600, connect=5), follow_redirects=False)


def connect(target: Endpoint, http: httpx2.AsyncClient) -> Model:
    """Makes no request. Each SDK takes a second to import, so only one is."""
    if not target.usual:
        # The SDKs would add the account's headers from these, whatever the server.
        for name in [name for name in os.environ if name.startswith(f"{target.vendor}_")]:
            del os.environ[name]
    key, url, settings = target.key or "none", target.base_url, ModelSettings()
    if target.thinking in _LEVELS:
        settings["thinking"] = _LEVELS[target.thinking]
    if target.provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        root = url.rstrip("/").removesuffix("/v1")  # This SDK adds the `/v1` itself.
        anthropic = AnthropicProvider(api_key=key, base_url=root, http_client=http)
        return AnthropicModel(target.model, provider=anthropic, settings=settings)

    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    provider = (
        OpenAIProvider(base_url=url, api_key=key, http_client=http)
        if target.official
        else OpenAICompatibleProvider("compatible", base_url=url, api_key=key, http_client=http)
    )
    kind = OpenAIChatModel if target.provider == "openai" else OpenAIResponsesModel
    return kind(target.model, provider=provider, settings=settings)


def explain(error: Exception, target: Endpoint) -> PtError:
    """What to tell the user of a turn that failed."""
    host, status = target.host, getattr(error, "status_code", 0)
    said = _said(error)
    match error:
        case _ if status in (401, 403):
            message, hint = f"{host} refused the API key", _key_hint(target)
        case exceptions.ModelQuotaExceededError():
            message, hint = f"the account at {host} is out of credit", "see to its billing"
        case exceptions.ModelRateLimitError():
            message, hint = f"{host} has reached its rate limit", "wait a little and try again"
        case _ if too_long(error):
            message = f"the conversation is too long for {target.model}"
            hint = "begin a new one, or resume it with a larger `--model`"
        case exceptions.ModelConnectionError():
            message = f"cannot reach {target.base_url}"
            hint = "check that the server is running, and `--base-url`"
        case exceptions.UsageLimitExceeded() | exceptions.ToolRetriesExceeded():
            message, said = f"{target.model} kept calling tools without answering", ""
            hint = "try again, or with another `--model`"
        case _:
            message = f"{host} gave no usable answer" + (f" (HTTP {status})" if status else "")
            check = "check `--model`, `--provider` and `--base-url`"
            hint = "try again" if status >= 500 else check
    said = said.replace(target.key, "***") if len(target.key) > 3 else said
    return PtError(message, hint, [" ".join(said.split())[:300]] if said else [])


def too_long(error: Exception) -> bool:
    """Whether the conversation overflowed the model. The library misses llama.cpp's wording."""
    known = isinstance(error, exceptions.ModelContextWindowExceededError)
    return known or "exceeds the available context size" in _said(error)


def _said(error: Exception) -> str:
    """The server's own words, where it gave any."""
    if not isinstance(error, exceptions.ModelHTTPError):
        return str(getattr(error, "message", error))
    body = as_object(error.body).get("error", error.body)
    return as_text(as_object(body).get("message")) or str(body or "")


def _key_hint(target: Endpoint) -> str:
    variable = f"{target.vendor}_API_KEY"
    if target.usual:
        return f"check {variable}, or pass `--api-key KEY`"
    return f"pass `--api-key KEY`; {variable} goes here only if {target.vendor}_BASE_URL names it"
