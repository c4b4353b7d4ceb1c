"""The customers' side of mail in a local run: a page for people, and raw messages for programs."""

from datetime import datetime
from html import escape
from urllib.parse import urlencode

from local_cloud import forms, pages
from local_cloud.loopback import Request, Response
from local_cloud.mail.correspondence import Correspondence, Entry, body, reply_subject
from local_cloud.mail.service import MailService
from support_crew.errors import InvalidError

RAW_PATH = "/raw"
CHECKS = ("dmarc", "spam", "virus")
USUAL_CUSTOMER = "customer@example.com"


class Mailbox:
    def __init__(self, mail: MailService) -> None:
        self._mail = mail
        self._correspondence = Correspondence(mail)

    def __call__(self, request: Request) -> Response:
        return pages.serve(request, self._answer)

    def _answer(self, request: Request) -> Response:
        try:
            return self._route(request)
        except InvalidError as error:
            return Response.text(400, str(error))

    def _route(self, request: Request) -> Response:
        if request.path == RAW_PATH and request.method == "POST":
            return self._deliver(request)
        if request.path == RAW_PATH:
            return Response.json(200, [raw.decode(errors="replace") for raw in self._mail.sent])
        if request.path == "/":
            return self._write(request) if request.method == "POST" else self._page(request.query)
        return Response.text(404, "The mailbox has no such page.")

    def _deliver(self, request: Request) -> Response:
        if unknown := request.query.keys() - CHECKS:
            raise InvalidError(f"There is no check {min(unknown)}. The checks are {', '.join(CHECKS)}.")
        dmarc, spam, virus = (request.query.get(check, "PASS").upper() for check in CHECKS)
        return Response.json(200, {"id": self._mail.deliver(request.body, dmarc, spam, virus)})

    def _write(self, request: Request) -> Response:
        parts = forms.parts(request)
        form = {part.name: part.text for part in parts if part.filename is None}
        sender, dmarc = form.get("from", ""), form.get("dmarc", "PASS")
        files = [each for each in parts if each.filename]
        subject, text, cc = (form.get(name, "") for name in ("subject", "text", "cc"))
        self._correspondence.write(sender, subject, text, files, cc=cc, dmarc=dmarc, answers=form.get("reply"))
        return Response(303, headers={"location": f"/?{urlencode({'as': sender, 'dmarc': dmarc})}"})

    def _page(self, query: dict[str, str]) -> Response:
        customer, reply = query.get("as", USUAL_CUSTOMER).lower(), query.get("reply", "")
        everyone = self._correspondence.by_customer()
        entries, dmarc = everyone.get(customer, []), query.get("dmarc", "PASS")
        others = [f'<a href="{_link({"as": each})}">{escape(each)}</a>' for each in everyone if each != customer]
        return pages.render(
            "mailbox",
            address=escape(self._mail.address),
            customer=escape(customer),
            heading=f'Reply <a href="{_link({"as": customer})}">Cancel</a>' if reply else "New mail",
            reply=escape(reply),
            subject=escape(reply_subject(self._correspondence.received(reply))) if reply else "",
            fails="selected" * (dmarc == "FAIL"),
            mails="".join(_shown(entry, {"as": customer, "dmarc": dmarc}) for entry in entries)
            or "<p>Nothing yet. Replies appear here as they are sent.</p>",
            others=f"<p>Other mailboxes: {', '.join(others)}</p>" if others else "",
        )


def _link(query: dict[str, str]) -> str:
    return escape(f"/?{urlencode(query)}")


def _shown(entry: Entry, query: dict[str, str]) -> str:
    mail, at = entry.mail, datetime.fromtimestamp(entry.at).astimezone()
    pieces = [
        f"<h3>{escape(mail.get('subject') or '(no subject)')}</h3>",
        f"<small>{'You' if entry.from_customer else escape(mail['from'])}, {at:%H:%M:%S}</small>",
        f"<br /><small>Cc: {escape(mail['cc'])}</small>" if mail["cc"] else "",
        f'<pre dir="auto">{escape(body(mail, "plain").strip())}</pre>',
        *(f"<p><small>Attached: {escape(file.get_filename(''))}</small></p>" for file in mail.iter_attachments()),
    ]
    if html := body(mail, "html"):
        frame = f'<iframe sandbox title="The mail as HTML" srcdoc="{escape(html)}"></iframe>'
        pieces.append(f"<details><summary>As HTML</summary>{frame}</details>")
    if not entry.from_customer:
        pieces.append(f'<a href="{_link(query | {"reply": entry.id})}">Reply</a>')
    return f'<article class="{"own" * entry.from_customer}">{"".join(pieces)}</article>'
