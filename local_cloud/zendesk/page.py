"""A page on which to play Zendesk's agent, and its customers. It is served beside the API."""

from html import escape

from local_cloud import forms, pages
from local_cloud.loopback import Request, Response
from local_cloud.zendesk.account import Creation, Json, NewComment, NewUser, Ticket, Update, ZendeskError
from local_cloud.zendesk.api import Zendesk

TICKETS = "/agent/tickets/"
NEW = """<h2>New ticket, as a customer</h2>
<label>From <input type="email" name="from" value="customer@example.com" required /></label>
<label>Subject <input name="subject" /></label>
<label>Message <textarea name="text" rows="6" required></textarea></label>
<label>Files <input type="file" name="files" multiple /></label>
<button name="do" value="customer">Send</button>"""
WORK = """<label>Message <textarea name="text" rows="4"></textarea></label>
<label>Files <input type="file" name="files" multiple /></label>
<p>As the agent: <button name="do" value="reply">Public reply</button>
<button name="do" value="note">Private note</button>
<button name="do" value="take">Take it</button> <button name="do" value="solve">Solve</button>
<button name="do" value="delete">Delete</button></p>
<p>As the requester: <button name="do" value="customer">Write again</button></p>"""


class AgentPage:
    def __init__(self, zendesk: Zendesk) -> None:
        self._zendesk = zendesk
        self._account = zendesk.account

    def __call__(self, request: Request) -> Response:
        return pages.serve(request, self._route)

    def _route(self, request: Request) -> Response:
        if request.path != "/" and not request.path.startswith(TICKETS):
            return self._zendesk(request)
        with self._zendesk.lock:
            try:
                number = request.path.removeprefix(TICKETS)
                ticket = None if number == "/" else self._account.ticket(int(number))
                return self._act(request, ticket) if request.method == "POST" else self._page(ticket)
            except ZendeskError as error:
                return Response.text(error.status, f"Zendesk would refuse this: {error}.")
            except ValueError:
                return Response.text(400, "That is no ticket number, or no email address.")

    def _act(self, request: Request, ticket: Ticket | None) -> Response:
        account, parts = self._account, forms.parts(request)
        form = {part.name: part.text for part in parts if part.filename is None}
        files = [account.upload(each.filename, each.content_type, each.data).token for each in parts if each.filename]
        do, text = form.get("do"), form.get("text", "").replace("\r\n", "\n")
        comment = NewComment(body=text, public=do != "note", uploads=files)
        if do == "skip":
            self._zendesk.skip_the_delay()
        elif ticket is None:
            requester = NewUser(name=form.get("from", ""), email=form.get("from"))
            asked = Creation(subject=form.get("subject", "")[:255], requester=requester, comment=comment)
            ticket = account.create(account.agent, asked)
        elif do == "delete":
            account.delete(ticket)
        elif do == "take":
            account.update(account.agent, ticket, Update(assignee_id=account.agent.id))
        elif do == "solve":
            account.update(account.agent, ticket, Update(comment=comment if text.strip() else None, status="solved"))
        else:
            account.update(ticket.requester if do == "customer" else account.agent, ticket, Update(comment=comment))
        return Response(303, headers={"location": f"{TICKETS}{ticket.id}" if ticket and do != "delete" else "/"})

    def _page(self, ticket: Ticket | None) -> Response:
        listed = (each for each in reversed(self._account.tickets.values()) if each.status != "deleted")
        return pages.render(
            "zendesk",
            tickets="".join(map(_row, listed)) or "<li>None yet.</li>",
            ticket=self._ticket(ticket) if ticket else "",
            form=NEW if ticket is None else "" if ticket.status == "closed" else WORK,
        )

    def _ticket(self, ticket: Ticket) -> str:
        assignee, requester = self._account.users.get(ticket.assignee_id or 0), ticket.requester
        facts = {
            "Requester": requester.email or f"{requester.name}, no address",
            "Cc": ", ".join(each.email or "" for each in ticket.copied),
            "Status": ticket.status,
            "Priority": ticket.priority,
            "Assignee": assignee and assignee.name,
            "Tags": ", ".join(ticket.tags),
        }
        shown = " · ".join(f"{name}: <b>{escape(fact)}</b>" for name, fact in facts.items() if fact)
        comments = "".join(map(self._comment, ticket.comments))
        return f"<h2>#{ticket.id} {escape(ticket.subject)}</h2><p>{shown}</p>{comments}"

    def _comment(self, comment: Json) -> str:
        """Whoever has a token can send any HTML, and the page's policy lets none of it run."""
        author, kind = self._account.users[comment["author_id"]], "public" if comment["public"] else "private"
        files = (self._account.files[token] for token in comment["attachments"])
        links = "".join(
            f'<p><a href="/attachments/token/{each.token}/" download="{escape(each.name)}">{escape(each.name)}</a></p>'
            for each in files
        )
        byline = f"<small>{escape(author.name)}, {kind}, {comment['created_at'][11:19]} UTC</small>"
        return f'<article class="{kind}">{byline}<div dir="auto">{comment["html_body"]}</div>{links}</article>'


def _row(ticket: Ticket) -> str:
    link = f'<a href="{TICKETS}{ticket.id}">#{ticket.id} {escape(ticket.subject)}</a>'
    return f"<li>{link} <small>{ticket.status}</small></li>"
