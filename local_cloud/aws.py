"""The endpoint that boto3 is pointed at: moto and our own stand-ins, behind one ledger and one lock."""

import json
import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

from local_cloud.faults import Faults
from local_cloud.loopback import AwsError, HangUpError, Request, Response
from local_cloud.moto_services import BACKENDS, Moto
from local_cloud.rest_api import Parameters, RestApi, json_body
from support_crew.aws.secrets import secret_name
from support_crew.store.schema import PARTITION_KEY, SORT_KEY

AGENTCORE = "bedrock-agentcore"
FUNCTION_PATH = "/2015-03-31/functions/([^/]+)/(invocations|configuration)"
WRITES = ("PutItem", "UpdateItem", "DeleteItem", "TransactWriteItems")
CHANGES = {(False, True): "INSERT", (True, True): "MODIFY", (True, False): "REMOVE"}
"""By whether the row was there before a write, and after it."""

Operation = Callable[[Parameters], Parameters]


@dataclass
class AwsCall:
    caller: str
    """The access key id, which for a process of the run is its name: agent, bff, worker, sweeper or mail."""
    service: str
    operation: str
    parameters: Parameters
    fault: str | None = None
    status: int | None = None
    """What the service made of it, even if the answer was then lost."""
    answer_bytes: int = 0


class Service(Protocol):
    """One that reads its own requests, and has errors of its own."""

    def read(self, request: Request) -> AwsCall: ...

    def apply(self, call: AwsCall, request: Request) -> Response: ...

    def refusal(self, fault: str) -> AwsError: ...


def signer(request: Request) -> tuple[str, str]:
    """The access key id and the service in a request's signature, which is not verified."""
    found = re.search(r"Credential=([^/]+)/\d+/[^/]+/([^/]+)/", request.headers.get("authorization", ""))
    return (found[1], found[2]) if found else ("", "")


class Aws:
    """Faults: `throttle`, `outage`, `conflict` (DynamoDB's writes only) and `lost_answer` (applied, then hung up)."""

    def __init__(self, region: str, agentcore: Mapping[str, Operation]) -> None:
        self.moto = Moto(region)
        self.parameters: dict[str, str] = {}
        """All of SSM that is needed. moto's takes a second to load."""
        self.calls: list[AwsCall] = []
        self.faults = Faults[AwsCall]("throttle", "outage", "conflict", "lost_answer")
        self.on_change: Callable[[str, Parameters], object] = lambda *_: None
        """Is given INSERT, MODIFY or REMOVE, and the key, for each row that a write has changed."""
        self.invoke: Callable[[Parameters], Response] = lambda _: Response(404)
        """Answers Lambda's Invoke."""
        self.services: dict[str, Service] = {}
        """By the name in a signature."""
        self._agentcore = agentcore
        self._agentcore_api = RestApi(AGENTCORE, agentcore)
        self._lock = threading.Lock()

    @property
    def published(self) -> list[Any]:
        """The JSON of each message that SNS accepted."""
        accepted = (call for call in self.calls if (call.operation, call.status) == ("Publish", 200))
        return [json.loads(call.parameters["Message"]) for call in accepted]

    def __call__(self, request: Request, service: Service | None = None) -> Response:
        """`service` is for a request whose headers need not name one."""
        service = service or self.services.get(signer(request)[1])
        try:
            call = service.read(request) if service else self._read(request)
        except AwsError as error:
            return error.response
        self.calls.append(call)
        call.fault = self.faults.meet(call)
        try:
            if service and call.fault in ("throttle", "outage"):
                raise service.refusal(call.fault)
            _raise_fault(call)
            with self._lock:
                response = service.apply(call, request) if service else self._apply(call, request)
        except AwsError as error:
            response = error.response
        call.status = response.status
        call.answer_bytes = len(response.body) if isinstance(response.body, bytes) else 0
        if call.fault == "lost_answer":
            raise HangUpError
        return response

    def _read(self, request: Request) -> AwsCall:
        caller, service = signer(request)
        if not service:
            raise AwsError(403, "MissingAuthenticationTokenException", "Sign the request, with any credentials.")
        if service == AGENTCORE:
            return AwsCall(caller, service, *self._agentcore_api.read(request))
        if service == "lambda" and (path := re.fullmatch(FUNCTION_PATH, request.path)):
            if path[2] == "configuration":
                return AwsCall(caller, service, "GetFunctionConfiguration", {"FunctionName": path[1]})
            kind, payload = request.headers.get("x-amz-invocation-type"), request.body.decode(errors="replace")
            given = {"FunctionName": path[1], "InvocationType": kind, "Payload": payload}
            return AwsCall(caller, service, "Invoke", given)
        if service not in (*BACKENDS, "ssm"):
            raise AwsError(400, "UnknownOperationException", f"The local run has no stand-in for {service}.")
        if target := request.headers.get("x-amz-target"):
            return AwsCall(caller, service, target.rpartition(".")[2], json_body(request))
        return AwsCall(caller, service, request.form.get("Action", ""), request.form)

    def _apply(self, call: AwsCall, request: Request) -> Response:
        if call.service == AGENTCORE:
            return Response.json(200, self._agentcore[call.operation](call.parameters))
        if call.operation == "GetFunctionConfiguration":
            return Response.json(200, {"LoggingConfig": {"LogGroup": call.parameters["FunctionName"]}})
        if call.service == "lambda":
            return self.invoke(call.parameters)
        if call.service == "ssm":
            name = call.parameters.get("Name")
            if call.operation != "GetParameter" or name not in self.parameters:
                raise AwsError(400, "ParameterNotFound", "The local run has only the stage's outputs, to be read.")
            return Response.json(200, {"Parameter": {"Name": name, "Type": "String", "Value": self.parameters[name]}})
        if call.operation == "GetSecretValue":  # The settings may hold the ARN of the real account's secret.
            request = replace(request, body=json.dumps({"SecretId": secret_name(call.parameters["SecretId"])}).encode())
        if call.operation in WRITES:
            return self._write(call, request)
        if call.service == "dynamodb":
            return self.moto.dynamodb(call.operation, request, call.parameters)
        return self.moto.call(call.service, request)

    def _write(self, call: AwsCall, request: Request) -> Response:
        """moto's own stream also reports the writes of a transaction that then fails."""
        given, together = call.parameters, call.operation == "TransactWriteItems"
        writes = [body for write in given["TransactItems"] for body in write.values()] if together else [given]
        rows = [(write.get("TableName", ""), write.get("Key") or write.get("Item", {})) for write in writes]
        before = [self.moto.holds(*row) for row in rows]
        response = self.moto.dynamodb(call.operation, request, given)
        for (table, row), was in zip(rows, before, strict=True) if response.status == 200 else ():
            if name := CHANGES.get((was, self.moto.holds(table, row))):
                self.on_change(name, {key: row[key] for key in (PARTITION_KEY, SORT_KEY)})
        return response


def _raise_fault(call: AwsCall) -> None:
    if call.fault == "outage":
        raise AwsError(503, "ServiceUnavailable", "An injected outage.")
    if call.fault == "throttle":
        raise AwsError(429 if call.service == AGENTCORE else 400, "ThrottlingException", "An injected throttle.")
    if call.fault == "conflict" and call.operation == "TransactWriteItems":
        reasons = [{"Code": "TransactionConflict"}, *({"Code": "None"} for _ in call.parameters["TransactItems"][1:])]
        raise AwsError(400, "TransactionCanceledException", "An injected conflict.", CancellationReasons=reasons)
    if call.fault == "conflict" and call.operation in WRITES:
        raise AwsError(400, "TransactionConflictException", "An injected conflict.")
