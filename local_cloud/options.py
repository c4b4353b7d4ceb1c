"""What can be chosen about a local run."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from local_cloud import staging
from local_cloud.processes import Command, Listener

if TYPE_CHECKING:
    from local_cloud.run import LocalRun

# -P keeps a folder named like one of our packages, in the user's current folder, from being imported instead.
PYTHON = (sys.executable, "-P", "-m")


@dataclass(frozen=True, kw_only=True)
class Options:
    port: int = 0
    bedrock: bool = False
    model_endpoint: str | None = None
    reach_out: bool = False
    """Use the project's helpdesk, sinks and user directory even if they are not on loopback."""
    zendesk: bool = False
    """Start Zendesk's stand-in, with the crew answering in it."""
    worker: bool = True
    """Without one, nothing is delivered, and there is no mail."""
    sweep_seconds: float | None = 2
    """None runs no sweeper."""
    traces_url: str | None = None
    agent: Command = field(default=Command((*PYTHON, "agent_container")))
    bff: Command = field(default=Command((*PYTHON, "bff_lambda")))
    environ: Mapping[str, str] = field(default_factory=lambda: os.environ)
    """Where the values of secrets are looked for."""
    progress: staging.Progress = lambda _: None
    listener: Listener | None = None
    samples: "Callable[[LocalRun], None] | None" = None
    """Adds made-up tickets, before the sweeper starts."""

    @property
    def label(self) -> str:
        samples = " Tickets from sample.example are made up." * bool(self.samples)
        return self._models_label + samples + " Zendesk is a stand-in." * self.zendesk

    @property
    def _models_label(self) -> str:
        if self.bedrock:
            return "Local run: the models and their dollars are real Bedrock, and the rest of AWS is a stand-in."
        if self.model_endpoint:
            return "Local run: answers and token counts come from --model-endpoint, and the dollars are simulated."
        return "Local run: a stand-in that is no language model quotes the help centre, and the dollars are simulated."
