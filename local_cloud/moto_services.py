"""The services that moto plays, called in process. moto is not thread-safe, so the caller holds a lock."""

import base64
import json
import re
import secrets
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import cache
from typing import Any

from botocore import xform_name
from moto.backends import get_backend
from moto.core.model_instances import reset_model_data
from moto.dynamodb.models import dynamodb_backends
from moto.dynamodb.models.dynamo_type import DynamoType
from moto.dynamodb.responses import DynamoHandler
from moto.moto_server.werkzeug_app import create_backend_app

from local_cloud import moto_mends
from local_cloud.loopback import Request, Response
from local_cloud.rest_api import Parameters
from support_crew.store.schema import PARTITION_KEY, SORT_KEY

BACKENDS: dict[str, Any] = {
    "cognito-idp": "cognitoidp",
    "dynamodb": "dynamodb",
    "secretsmanager": "secretsmanager",
    "sns": "sns",
}
CLIENT_TOKEN_SECONDS = 600
ROW_OPERATIONS = (
    "BatchGetItem",
    "DeleteItem",
    "GetItem",
    "PutItem",
    "Query",
    "Scan",
    "TransactWriteItems",
    "UpdateItem",
)
DYNAMODB_JSON = "application/x-amz-json-1.0"
KEPT_HEADERS = ("content-type", "x-amz-crc32", "x-amzn-errortype", "x-amzn-requestid")


class Moto:
    def __init__(self, region: str) -> None:
        moto_mends.apply()
        self.account = f"{secrets.randbelow(10**12):012}"
        """moto's data is global, so each run in a process has an account of its own."""
        self._region = region
        self._used: set[str] = set()
        self._committed: dict[str, float] = {}

    def close(self) -> None:
        for service in self._used:
            get_backend(BACKENDS[service]).pop(self.account, None)

    def call(self, service: str, request: Request) -> Response:
        self._used.add(service)
        headers = {**request.headers, "x-moto-account-id": self.account}
        answer = _app(service).open(request.target, method=request.method, headers=headers, data=request.body)
        reset_model_data()  # For its dashboard, moto keeps every object that it ever made, each copy of a row included.
        return Response(
            answer.status_code, answer.data, {k: answer.headers[k] for k in KEPT_HEADERS if k in answer.headers}
        )

    def holds(self, table: str, row: Parameters) -> bool:
        stored = dynamodb_backends[self.account][self._region].tables.get(table)
        if stored is None or not (PARTITION_KEY in row and SORT_KEY in row):
            return False
        return DynamoType(row[SORT_KEY]) in stored.items.get(DynamoType(row[PARTITION_KEY]), ())

    def dynamodb(self, operation: str, request: Request, parameters: Parameters) -> Response:
        if operation == "TransactWriteItems":
            return self._transact(request, parameters)
        return self._query(request, parameters) if operation == "Query" else self._row_call(operation, request)

    def _row_call(self, operation: str, request: Request) -> Response:
        """Straight to moto's handler, as the web app around it takes as long again. That app still words the errors."""
        if operation in ROW_OPERATIONS and not re.search(rb'"BS?":', request.body):  # Only the app decodes binary.
            self._used.add("dynamodb")
            handler = DynamoHandler()
            handler.current_account, handler.region, handler.body = self.account, self._region, json.loads(request.body)
            with suppress(Exception):  # A call that fails has changed nothing, so it can be made again.
                result = getattr(handler, xform_name(operation))().result
                reset_model_data()
                return Response(200, json.dumps(result, default=_base64).encode(), {"content-type": DYNAMODB_JSON})
        return self.call("dynamodb", request)

    def _transact(self, request: Request, parameters: Parameters) -> Response:
        """DynamoDB answers a repeated client token as it did the first time, where moto would run it again."""
        token = parameters.get("ClientRequestToken", "")
        if token and self._committed.get(token, 0) > time.time():
            return Response.json(200, {})
        with self._narrowed([body for write in parameters["TransactItems"] for body in write.values()]):
            response = self._row_call("TransactWriteItems", request)
        if response.status == 200:
            self._committed[token] = time.time() + CLIENT_TOKEN_SECONDS
        return response

    def _query(self, request: Request, parameters: Parameters) -> Response:
        """moto sorts the whole table for each query. So it is shown only the partition that is asked for."""
        table = dynamodb_backends[self.account][self._region].tables.get(parameters.get("TableName", ""))
        asked = re.match(r"(\w+) = (:\w+)", parameters.get("KeyConditionExpression", ""))
        if (
            table is None
            or asked is None
            or not (value := parameters.get("ExpressionAttributeValues", {}).get(asked[2]))
        ):
            return self.call("dynamodb", request)
        whole, table.items, name, wanted = table.items, defaultdict(dict), asked[1], value.get("S")
        try:
            for rows in [whole.get(DynamoType(value), {})] if name == PARTITION_KEY else whole.values():
                for item in rows.values():
                    if name in item.attrs and item.attrs[name].value == wanted:
                        table.items[item.hash_key][item.range_key] = item
            return self._row_call("Query", request)
        finally:
            table.items = whole

    @contextmanager
    def _narrowed(self, writes: list[Parameters]) -> Iterator[None]:
        """To be able to roll back, moto copies the table once for each write. So it is shown only the rows named,
        and is given the same copy each time.
        """
        tables = dynamodb_backends[self.account][self._region].tables
        name, rows = writes[0]["TableName"], [write.get("Key") or write["Item"] for write in writes]
        if name not in tables or not all(PARTITION_KEY in row and SORT_KEY in row for row in rows):
            yield
            return
        whole, tables[name].items = tables[name].items, defaultdict(dict)
        for row in rows:
            partition, order = DynamoType(row[PARTITION_KEY]), DynamoType(row[SORT_KEY])
            if order in whole.get(partition, ()):
                tables[name].items[partition][order] = whole[partition].pop(order)
        backup = deepcopy(table := tables[name])
        vars(table)["__deepcopy__"] = lambda _: backup
        try:
            yield
        finally:
            del vars(table)["__deepcopy__"]
            for partition, items in tables[name].items.items():  # After a rollback, this table is moto's copy.
                whole[partition].update(items)
            tables[name].items = whole


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


@cache
def _app(service: str) -> Any:
    return create_backend_app(BACKENDS[service]).test_client(use_cookies=False)
