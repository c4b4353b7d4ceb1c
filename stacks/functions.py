"""Lambda functions, each with a log group and a role of its own."""

from typing import Any

import aws_cdk as cdk
from aws_cdk import aws_lambda as lambda_

from stacks.bundles import SHIPPED
from stacks.nag import acknowledge
from stacks.roles import Role, function_role
from stacks.stage_stack import StageStack


def bundled_function(
    stack: StageStack,
    name: str,
    *,
    code: lambda_.Code,
    handler: str,
    environment: dict[str, str],
    memory_mb: int,
    seconds: int,
) -> tuple[lambda_.Function, Role]:
    """One that runs from the BFF's bundle."""
    function_name = f"{stack.deployment.prefix}-{name.lower()}"
    return _function(
        stack, name, code, handler, seconds, function_name=function_name, environment=environment, memory_size=memory_mb
    )


def inline_function(stack: StageStack, name: str, file: str, *, seconds: int) -> tuple[lambda_.Function, Role]:
    """One that is small enough to stand in the template."""
    code = lambda_.Code.from_inline((SHIPPED / file).read_text(encoding="utf-8"))
    return _function(stack, name, code, "index.handler", seconds)


def _function(
    stack: StageStack, name: str, code: lambda_.Code, handler: str, seconds: int, **properties: Any
) -> tuple[lambda_.Function, Role]:
    log_group = stack.log_group(f"{name}Logs")
    role = function_role(stack, f"{name}Role", log_group)
    function = lambda_.Function(
        stack,
        name,
        runtime=lambda_.Runtime.PYTHON_3_13,
        architecture=lambda_.Architecture.ARM_64,
        code=code,
        handler=handler,
        timeout=cdk.Duration.seconds(seconds),
        role=role,
        log_group=log_group,
        **properties,
    )
    acknowledge(function, "L1", f"{name} runs on the one Python for which the bundles' wheels and bytecode are made.")
    return function, role
