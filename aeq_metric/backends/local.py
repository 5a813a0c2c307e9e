"""`hf:REPO_OR_FOLDER`: a model that transformers runs in this process."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

from aeq_bench_dataset.errors import InputError

from ..runtime.measures import Stopwatch
from .checkpoint import QWEN2_5_OMNI, find, first_line
from .conversation import clips_in, under_qwen_speaking_prompt
from .protocol import Answer, ChatModel, Connection, Failure, Request


class LocalModel(ChatModel):
    def __init__(self, source: str, connection: Connection) -> None:
        self._checkpoint = find(source)
        self._connection = connection
        self._loaded: Any = None
        self.name = f"hf:{source}"
        self.speaks = self._checkpoint.speaks
        self.hears = self._checkpoint.hears
        self.concurrency = connection.batch_size

    @cached_property
    def revision(self) -> str:  # type: ignore[override]
        return self._checkpoint.revision()

    def answer(self, requests: Iterable[Request]) -> Iterator[tuple[int, Answer | Failure]]:
        numbered = enumerate(requests)
        while drawn := list(islice(numbered, self._connection.batch_size)):
            batches: dict[object, dict[int, Request]] = {}
            for at, request in drawn:
                heard = bool(clips_in(request.messages))
                if request.speak and not self.speaks:
                    raise InputError(f"{self.name} cannot speak: only Qwen-Omni models with a talker do")
                if heard and not self.hears:
                    raise InputError(f"{self.name} is text-only, so it cannot be given audio")
                batches.setdefault(at if request.speak else (heard, request.max_tokens), {})[at] = request
            for batch in batches.values():
                yield from zip(batch, self._outcomes(list(batch.values())), strict=True)

    def _outcomes(self, requests: Sequence[Request]) -> Sequence[Answer | Failure]:
        """A batch that fails, as for lack of memory, is halved until the request at fault is alone."""
        try:
            return self._generate(requests)
        except InputError:
            raise
        except (RuntimeError, ValueError, IndexError, MemoryError) as error:
            if len(requests) == 1:
                return [Failure(f"{self.name}: {first_line(error)}")]
        half = len(requests) // 2
        return [*self._outcomes(requests[:half]), *self._outcomes(requests[half:])]

    def _generate(self, requests: Sequence[Request]) -> list[Answer]:
        from .chat_template import encode
        from .generation import speak, write
        from .loading import tokenizer_of

        speech = requests[0].speak
        conversations = [request.messages for request in requests]
        if speech and self._checkpoint.omni == QWEN2_5_OMNI:
            conversations = [under_qwen_speaking_prompt(messages) for messages in conversations]
        inputs = encode(self._checkpoint, self._processor, conversations)
        model, tokenizer = self._model(speech), tokenizer_of(self._processor)

        # Past its context a model raises no error, and writes nonsense.
        text_config = getattr(model, "thinker", model).config.get_text_config()
        context = getattr(text_config, "max_position_embeddings", None)
        if context and (length := inputs["input_ids"].shape[1]) >= context:
            raise ValueError(f"the prompt has {length} tokens, and the model reads at most {context}")
        watch = Stopwatch()
        if speech:
            answers = [speak(model, tokenizer, inputs, requests[0], self._connection.voice)]
        else:
            answers = write(model, tokenizer, inputs, requests)
        latency = watch.latency()
        return [replace(answer, latency=latency) for answer in answers]

    @cached_property
    def _processor(self) -> Any:
        from .loading import load_processor

        return load_processor(self._checkpoint, self._connection.trust_remote_code)

    def _model(self, speech: bool) -> Any:
        from .loading import load_model

        if self._loaded is None or (speech and not hasattr(self._loaded, "talker")):
            self._loaded = None  # a thinker's memory is freed before the whole model takes its place
            self._loaded = load_model(self._checkpoint, self._connection.trust_remote_code, speech=speech)
        return self._loaded
