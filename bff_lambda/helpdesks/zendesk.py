"""Zendesk's Tickets API and incremental export, with OAuth tokens from the client credentials grant."""

import json
import mimetypes
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any
from urllib.parse import urlencode, urlsplit

from bff_lambda.channels.email.robots import is_a_robots
from bff_lambda.helpdesks import Changes, Comment, Person, Post, RemoteFile, RemoteTicket, Sighting
from bff_lambda.helpdesks.notes import inert
from bff_lambda.worker import outbound
from support_crew import ids
from support_crew.aws.secrets import Secrets
from support_crew.errors import RefusedError
from support_crew.settings.helpdesks import Zendesk
from support_crew.settings.schema import PRIORITIES
from support_crew.tickets import Ticket, attachments
from support_crew.tickets.handoffs import HelpdeskState

SCOPE = "read tickets:write users:write"
"""A requester whom Zendesk does not know yet becomes a new user."""
UPLOAD_SCOPE = "ticket_attachments:write"
"""It has a token of its own, so that a client that is not allowed it loses only the files."""
SPARE_KEYS = 2
MAX_ANSWER_BYTES = 32 * 1024 * 1024
"""A page has a hundred comments, each in three forms."""
EXPORT_PAGE = 200
EXPORT_DELAY = timedelta(minutes=2)
"""An export must start over a minute ago."""
MAX_CCS = 48
JSON = "application/json"
TAG = "support_crew"
STATUSES = {"agents": "open", "customer": "pending"}
"""Not solved, which would assign the ticket to the client's user, and fails on a required field."""
TAGS = {"agents": f"{TAG}_handoff", "customer": f"{TAG}_answered"}
WRITTEN = ("email", "web", "api", "mobile_sdk")
"""Channels on which a comment is the whole question, and a reply is private. Not calls, live chats or social media."""
UNKNOWN = {"name": "", "role": "end-user"}
"""Such as the system's user, whose id is -1."""

Json = dict[str, Any]


class ZendeskApi:
    def __init__(self, settings: Zendesk, secrets: Secrets) -> None:
        self._settings = settings
        self._secrets = secrets
        self._tokens: dict[str, str] = {}

    def link(self, ticket_id: str) -> str:
        return f"{self._settings.url}/agent/tickets/{ticket_id}"

    def changes(self, cursor: str | None, since: datetime) -> Changes:
        start = {"cursor": cursor} if cursor else {"start_time": int((since - EXPORT_DELAY).timestamp())}
        page = self.get("incremental/tickets/cursor", start | {"per_page": EXPORT_PAGE})
        found = [
            Sighting(str(each["id"]), each["external_id"] or "", _time(each), self._for_the_crew(each))
            for each in page["tickets"]
        ]
        return Changes(found, page["after_cursor"] or cursor, more=not page["end_of_stream"])

    def ticket(self, ticket_id: str) -> RemoteTicket | None:
        try:
            found = self.get(f"tickets/{ticket_id}", {"include": "users"})
            pages = list(self._comments(ticket_id))
        except RefusedError as error:
            if error.status != 404:
                raise
            return None
        ticket, listed = found["ticket"], [each for page in pages for each in page["comments"]]
        users = {user["id"]: user for page in (found, *pages) for user in page["users"]}
        comments = [_comment(each, ticket, users, first=each is listed[0]) for each in listed]
        # A merge brings another ticket's question, which the crew has not read.
        worked_on = any(each.by == "agent" for each in comments) or any(map(_is_of_a_merge, listed))
        return RemoteTicket(
            id=ticket_id,
            version=ticket["updated_at"],
            state=_state(ticket),
            closed=ticket["status"] == "closed",
            with_an_agent=ticket["status"] in ("new", "open"),
            requester=_person(ticket["requester_id"], users),
            subject=ticket["subject"] or "",
            priority=ticket["priority"],
            opened_at=_time(ticket),
            for_the_crew=self._for_the_crew(ticket) and not worked_on,
            others_wrote=any(
                each.by == "other" and (raw["public"] or not _is_staff(raw["author_id"], users))
                for each, raw in zip(comments, listed, strict=True)
            ),
            tags=ticket["tags"],
            comments=comments,
        )

    def find(self, external_id: str) -> str | None:
        """Not by the Search API, whose index is minutes behind."""
        return next((str(each["id"]) for each in self.get("tickets", {"external_id": external_id})["tickets"]), None)

    def download(self, file: RemoteFile) -> bytes | None:
        """The token goes only to the account's own address, which redirects to where the file is kept."""
        path = urlsplit(file.url)._replace(scheme="", netloc="").geturl().lstrip("/")
        try:
            return self._call("GET", path, read=outbound.FILE, limit=attachments.MAX_BYTES) or None
        except RefusedError as error:
            if error.status not in (403, 404):
                raise
        return None

    def open(self, external_id: str, ours: Ticket, post: Post, follows: RemoteTicket | None) -> tuple[str, str]:
        verified = ours.customer.email is not None
        kinds = [ours.category, None if verified else "unverified"]
        fields = self._fields(post) | {
            "external_id": external_id,
            "subject": inert(ours.subject) or f"Conversation {ours.id}",
            "submitter_id": self.me["id"],  # Or our note would be shown as the requester's.
            "priority": ours.priority,
            "tags": [TAG, *(f"{TAG}_{kind}" for kind in kinds if kind)],
            **({"via_followup_source_id": int(follows.id)} if follows else {}),
        }
        name = inert(ours.customer.name)[:200]
        if verified:
            fields["requester"] = {"name": name, "email": ours.customer.email}
        else:
            user = {"name": f"{name} (unverified)", "external_id": f"{TAG}:{ids.customer_key(ours.customer.id)}"}
            fields["requester_id"] = self._send("POST", "users/create_or_update", {"user": user})["user"]["id"]
        opened = self._create(fields)
        return str(opened["id"]), str(opened["requester_id"])

    def _create(self, fields: Json, spent_keys: int = 0) -> Any:
        """The key covers a request that is still on its way, which `find` cannot see.

        For two hours, Zendesk refuses other words under it, even if the ticket that it made has been deleted.
        """
        key = fields["external_id"] + "+" * spent_keys
        try:
            return self._send("POST", "tickets", {"ticket": fields}, {"Idempotency-Key": key})["ticket"]
        except RefusedError as error:
            if error.status != 400 or spent_keys == SPARE_KEYS or self.find(fields["external_id"]):
                raise
        return self._create(fields, spent_keys + 1)

    def post(self, theirs: RemoteTicket, post: Post) -> None:
        fields = self._fields(post) | {"safe_update": True, "updated_stamp": theirs.version}
        if post.priority:
            fields["priority"] = min(post.priority, theirs.priority or "low", key=PRIORITIES.index)
        if post.turn_of:
            fields["tags"] = [*(tag for tag in theirs.tags if tag not in TAGS.values()), TAGS[post.turn_of]]
            if post.turn_of == "customer" or not theirs.with_an_agent:
                fields["status"] = STATUSES[post.turn_of]
        self._send("PUT", f"tickets/{theirs.id}", {"ticket": fields})

    @cached_property
    def me(self) -> Json:
        """The user as whom the client acts."""
        return dict(self.get("users/me")["user"])

    def get(self, path: str, query: Json | None = None) -> Any:
        return _parsed(self._call("GET", f"api/v2/{path}?{urlencode(query or {})}".rstrip("?")))

    def new_token(self, scope: str) -> str:
        secret = self._secrets.get(self._settings.secret).strip()
        client = {"client_id": self._settings.client_id, "client_secret": secret}
        asked = json.dumps({"grant_type": "client_credentials", "scope": scope, **client}).encode()
        granted = outbound.post(f"{self._settings.url}/oauth/tokens", asked, {"Content-Type": JSON}, read=JSON)
        self._tokens[scope] = token = str(_parsed(granted)["access_token"])
        return token

    def _for_the_crew(self, ticket: Json) -> bool:
        if not (wanted := self._settings.answer) or ticket["assignee_id"]:
            return False
        has = (
            (wanted.groups, [ticket["group_id"]]),
            (wanted.brands, [ticket["brand_id"]]),
            (wanted.tags, ticket["tags"]),
        )
        chosen = all(not listed or any(each in listed for each in its) for listed, its in has)
        return chosen and ticket["status"] in ("new", "open", "pending")

    def _comments(self, ticket_id: str) -> Iterator[Json]:
        query: Json = {"include": "users", "include_inline_images": "true", "page[size]": 100}
        while True:
            yield (page := self.get(f"tickets/{ticket_id}/comments", query))
            if not page["meta"]["has_more"]:
                return
            query["page[after]"] = page["meta"]["after_cursor"]

    def _fields(self, post: Post) -> Json:
        with ThreadPoolExecutor(attachments.MAX_IN_MAIL) as pool:  # So that they all fit in a delivery's lease.
            uploads = list(filter(None, pool.map(self._upload, post.files)))
        return {
            "comment": {"html_body": post.html, "public": post.public, **({"uploads": uploads} if uploads else {})},
            "metadata": {TAG: post.mark},
            **({"email_ccs": [{"user_email": each} for each in post.copied[:MAX_CCS]]} if post.copied else {}),
        }

    def _upload(self, file: tuple[str, bytes]) -> str | None:
        """None if Zendesk will not have it. The note names it, and the console keeps it."""
        name, data = file
        kind = {"Content-Type": mimetypes.guess_type(name)[0] or "application/octet-stream"}
        try:
            sent = self._call("POST", f"api/v2/uploads?{urlencode({'filename': name})}", data, kind, scope=UPLOAD_SCOPE)
        except RefusedError as error:
            if error.status not in (400, 403, 413, 422):
                raise
            return None
        return str(_parsed(sent)["upload"]["token"])

    def _send(self, method: str, path: str, body: Json, headers: dict[str, str] | None = None) -> Any:
        content = json.dumps(body).encode()
        return _parsed(self._call(method, f"api/v2/{path}", content, {"Content-Type": JSON, **(headers or {})}))

    def _call(
        self,
        method: str,
        path: str,
        body: bytes = b"",
        headers: dict[str, str] | None = None,
        *,
        scope: str = SCOPE,
        read: str = JSON,
        limit: int = MAX_ANSWER_BYTES,
    ) -> bytes:
        def attempt(token: str) -> bytes:
            sent = {"Accept": read, "Authorization": f"Bearer {token}", **(headers or {})}
            return outbound.request(method, f"{self._settings.url}/{path}", body, sent, read=read, limit=limit)

        if token := self._tokens.get(scope):
            try:
                return attempt(token)
            except RefusedError as error:
                if error.status != 401:  # A token expires after half an hour, and can be revoked sooner.
                    raise
        return attempt(self.new_token(scope))


def _parsed(answer: bytes) -> Any:
    with suppress(ValueError):
        return json.loads(answer)
    raise RefusedError("NotJson")


def _time(record: Json) -> datetime:
    return datetime.fromisoformat(record["created_at"])


def _state(ticket: Json) -> HelpdeskState:
    if ticket["status"] == "closed" and "closed_by_merge" in ticket["tags"]:
        return "merged"
    return "solved" if ticket["status"] in ("solved", "closed") else "open"


def _person(user_id: int, users: dict[int, Json]) -> Person:
    user = users.get(user_id, UNKNOWN)
    return Person(str(user_id), user.get("alias") or user["name"], (user.get("email") or "").lower() or None)


def _is_staff(user_id: int, users: dict[int, Json]) -> bool:
    return users.get(user_id, UNKNOWN)["role"] in ("agent", "admin")


def _is_of_a_merge(comment: Json) -> bool:
    """It is in an agent's name, and can quote another customer."""
    return bool(comment["via"].get("source", {}).get("rel") == "merge")


def _comment(comment: Json, ticket: Json, users: dict[int, Json], *, first: bool) -> Comment:
    """Ours are known by their marks, and not by their author, who may also answer tickets in person."""
    metadata, text, author = comment.get("metadata") or {}, comment["body"], comment["author_id"]
    files = [
        RemoteFile(each["file_name"], each["size"], each["content_url"], bool(each.get("inline")))
        for each in comment["attachments"]
        if each.get("malware_scan_result") != "malware_found"
    ]
    found = Comment("other", _person(author, users), text, _time(comment), files=files)
    noted = None if comment["public"] else re.search(r"Ref ([0-9a-f]{16}x\d{1,9})\s*$", text[-100:])
    if mark := (metadata.get("custom") or {}).get(TAG) or (noted and noted[1]):
        return found._replace(by="us", mark=mark)
    if not comment["public"] or _is_of_a_merge(comment):
        return found
    if _is_staff(author, users):
        return found._replace(by="agent")
    robot = is_a_robots(found.author.email or "", (ticket["subject"] or "") if first else text.partition("\n")[0])
    genuine = author == ticket["requester_id"] and metadata.get("trusted") is not False and not robot
    written = comment["type"] == "Comment" and comment["via"]["channel"] in WRITTEN
    return found._replace(by="requester") if genuine and written else found
