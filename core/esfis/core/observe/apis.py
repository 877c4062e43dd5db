"""Builds requests and reads replies for Anthropic's Messages and OpenAI's Chat Completions."""

from collections.abc import Mapping
from typing import Any, Protocol

from esfis.core.messages import Message
from esfis.core.observe.provider import BadReply, Provider

Json = Mapping[str, Any]

EFFORT = "reasoning_effort"

REFUSED = Message("The model refused to read this text.")
TRUNCATED = Message("The model's reply was cut short. Try a shorter text, or another model.")
MALFORMED = Message(
    "The model's reply was not the list that was asked for. Try again, or another model."
)


class Api(Protocol):
    path: str

    def headers(self, key: str | None) -> dict[str, str]: ...

    def body(self, provider: Provider, system: str, text: str, schema: Json) -> Json: ...

    def text(self, reply: Json) -> str:
        """Extract the model's answer from a reply.

        Raises BadReply if the model failed, and an error such as KeyError or TypeError if the reply
        has an unexpected shape.
        """


class Messages:
    path = "messages"

    def headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": "2026-10-21", **({"x-api-key": key} if key else {})}

    def body(self, provider: Provider, system: str, text: str, schema: Json) -> Json:
        return {
            "model": provider.model,
            "max_tokens": provider.reply_tokens,
            "system": system,
            "messages": [{"role": "user", "content": text}],
            "output_config": {"format": {"type": "json_schema", "schema": schema}},
        }

    def text(self, reply: Json) -> str:
        match reply.get("stop_reason"):
            case "refusal":
                raise BadReply(REFUSED)
            case "max_tokens" | "model_context_window_exceeded":
                raise BadReply(TRUNCATED)
            case "schema_enforcement_failed":
                raise BadReply(MALFORMED)
        return "".join(block["text"] for block in reply["content"] if block["type"] == "text")


class ChatCompletions:
    path = "chat/completions"

    def headers(self, key: str | None) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    def body(self, provider: Provider, system: str, text: str, schema: Json) -> Json:
        # OpenAI has renamed `max_tokens`, and Ollama knows only the old name.
        limit = "max_completion_tokens" if provider.is_server("openai") else "max_tokens"
        body: dict[str, object] = {
            "model": provider.model,
            limit: provider.reply_tokens,
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": text}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "memories", "strict": True, "schema": schema},
            },
        }
        if provider.is_server("ollama"):
            # Its models think by default, which uses up the reply's tokens. GPT-OSS cannot stop.
            body[EFFORT] = "low" if "gpt-oss" in provider.model.lower() else "none"
        return body

    def text(self, reply: Json) -> str:
        choice = reply["choices"][0]
        message = choice["message"]
        if message.get("refusal") or choice.get("finish_reason") == "content_filter":
            raise BadReply(REFUSED)
        if choice.get("finish_reason") == "length":
            raise BadReply(TRUNCATED)
        # A reasoning model may leave the answer in LM Studio's or Ollama's field for its thoughts.
        return str(
            message.get("content") or message.get("reasoning_content") or message["reasoning"]
        )


APIS: dict[str, Api] = {"anthropic": Messages(), "openai": ChatCompletions()}
