import io
import json
import os
import sys
from datetime import timedelta
from pathlib import Path

import httpx
import pillow_heif
import pytest
from PIL import Image

from bff_lambda import uploads
from support_crew import ids, pictures
from support_crew.aws.memory import Memory
from support_crew.record import now
from support_crew.store import retention
from support_crew.store.files import Files
from support_crew.store.table import Table
from support_crew.tickets import attachments
from tests.kit.commands import json_on
from tests.kit.crew import QUESTION, billed, booked, briefs, by, roles, staff_view
from tests.kit.mail import settle

pillow_heif.register_heif_opener()

PAGE = b"<script>alert(1)</script>"


def picture(size=(300, 300), kind="PNG", **options):
    saved = io.BytesIO()
    Image.frombytes("RGB", size, os.urandom(3 * size[0] * size[1])).save(saved, kind, **options)
    return saved.getvalue()


def upload(client, name, data, size=None):
    form = client.post("/api/uploads", {"name": name, "size": size or len(data)}).raise_for_status().json()
    httpx.post(form["url"], data=form["fields"], files={"file": data}, trust_env=False).raise_for_status()
    return {"id": form["id"], "name": name}


def send(client, *files, ticket=None, turn="the-turn"):
    body = {"turn": turn, "message": QUESTION, "attachments": files}
    return client.post(f"/api/tickets/{ticket or ids.random_id()}/turns", body)


def links(client, ticket, file):
    return client.get(f"/api/tickets/{ticket}/messages/1/attachments/{file['id']}")


def images_shown(run, agent):
    [call] = filter(by(agent), run.model.calls)
    return sum("image" in block for block in call.prompt.request["messages"][0]["content"])


def stored(run, ticket):
    return [key for key in run.bucket.objects if ticket in key]


def test_the_resolver_and_the_reviewer_see_an_image_and_are_told_of_a_file_that_they_cannot_read(run):
    ada, ticket = run.client(), ids.random_id()
    files = [upload(ada, "screen.png", picture()), upload(ada, "invoice.pdf", b"%PDF-1.7")]
    assert [send(ada, *files, ticket=ticket).status_code for _ in range(2)] == [200, 200]
    assert send(ada, files[0], ticket=ticket).status_code == 409
    view = staff_view(run, ticket)
    assert roles(view) == ["customer", "crew"]
    assert [images_shown(run, agent) for agent in ("triage", "resolver", "reviewer")] == [0, 1, 1]
    named = [{"name": "screen.png", "sent": "now", "image": 1}, {"name": "invoice.pdf", "sent": "now", "unread": True}]
    assert briefs(run, "resolver")[0]["attachments"] == briefs(run, "reviewer")[0]["attachments"] == named
    assert booked(view) == billed(run, ticket)


@pytest.mark.slow
def test_the_largest_images_fit_a_turns_budget_and_no_call_costs_more_than_its_bound(run):
    ada, ticket = run.client(), ids.random_id()
    send(ada, *(upload(ada, f"{number}.jpg", picture((1700, 1700), "JPEG")) for number in range(5)), ticket=ticket)
    view = staff_view(run, ticket)
    assert (roles(view), images_shown(run, "resolver")) == (["customer", "crew"], 4)
    calls = [step["call"] for step in view["turns"][0]["steps"] if step["call"]]
    assert all(float(call["usd"]) <= float(call["worst_usd"]) for call in calls)


def test_a_file_is_served_only_to_its_owner_and_staff_as_a_download_or_a_redrawn_image(run):
    ada, ticket, png = run.client(), ids.random_id(), picture() + PAGE
    send(ada, upload(ada, "screen.png", png), upload(ada, 'a"b\r\n\u202egnp.png', PAGE), ticket=ticket)
    image, fake = ada.ticket(ticket)["messages"][0]["attachments"]
    assert (fake["name"], links(ada, ticket, fake).json()["image"]) == ('a"bgnp.png', None)
    assert [links(each, ticket, image).status_code for each in (run.client("staff"), run.client())] == [200, 404]
    shown, saved = (
        httpx.get(links(ada, ticket, image).json()[kind], trust_env=False) for kind in ("image", "download")
    )
    assert (shown.headers["content-type"], PAGE in shown.content) == ("image/jpeg", False)
    assert (saved.content, saved.headers["content-type"]) == (png, "application/octet-stream")
    assert saved.headers["content-disposition"].startswith("attachment;")


def test_what_is_past_a_limit_or_not_ones_own_is_refused_and_nothing_is_stored(run):
    ada, ticket = run.client(), ids.random_id()
    for name, size, cause in [("a.exe", 5, "types of file"), ("a.png", attachments.MAX_BYTES + 1, "10 MB")]:
        assert cause in ada.post("/api/uploads", {"name": name, "size": size}).json()["detail"]
    with pytest.raises(httpx.HTTPStatusError):
        upload(ada, "a.txt", b"longer than was said", size=5)
    own, anothers = upload(ada, "a.txt", b"text"), upload(run.client(), "a.txt", b"text")
    for files in ([anothers], [own | {"name": "a.html"}], [own] * 6, ["data:image/png;base64,AAAA"]):
        assert send(ada, *files, ticket=ticket).status_code == 400
    assert (ada.get(f"/api/tickets/{ticket}").status_code, stored(run, ticket)) == (404, [])


@pytest.mark.slow
def test_a_bucket_that_is_down_loses_no_message_and_stops_no_reply(run):
    ada, ticket = run.client(), ids.random_id()
    file = upload(ada, "screen.png", picture())
    outage = run.aws.faults.add("outage", times=None, when=lambda call: call.operation == "PutObject")
    assert (send(ada, file, ticket=ticket).status_code, ada.get(f"/api/tickets/{ticket}").status_code) == (503, 404)
    outage.when = lambda call: (call.caller, call.service) == ("agent", "s3")
    send(ada, file, ticket=ticket)
    assert roles(ada.ticket(ticket)) == ["customer", "crew"]
    assert briefs(run, "resolver")[0]["attachments"] == [{"name": "screen.png", "sent": "now", "unread": True}]


def test_a_mails_files_are_kept_or_named_and_erasing_its_address_deletes_them(run, ada):
    ada.send(QUESTION, files=[("photo.jpg", picture(kind="JPEG")), ("setup.exe", b"MZ")])
    ada.send(QUESTION, files=[("notes.txt", b"Notes")], verdicts={"dmarc": "FAIL"})
    tickets = ada.tickets
    archive, photo, program = tickets[0]["messages"][0]["attachments"]
    assert links(run.client("staff"), tickets[0]["id"], archive).status_code == 200
    assert (photo["image"], "types of file" in program["refused"]) == (True, True)
    assert links(run.client("staff"), tickets[0]["id"], program).status_code == 404
    assert {"tickets": 2, "files": 4}.items() <= json_on(run, "erase", ada.address).items()
    assert [key for ticket in tickets for key in stored(run, ticket["id"])] == []
    assert ada.address not in json.dumps(run.table.client.scan(TableName=run.table.name)["Items"])


def test_files_expire_with_their_ticket_or_without_one_that_was_never_stored(run):
    ada, ticket, never = run.client(), ids.random_id(), ids.random_id()
    send(ada, upload(ada, "screen.png", picture()), ticket=ticket)
    customer, files = ada.get("/api/me").json()["id"], Files(run.session, run.outputs.bucket)
    uploads.keep(run.table, files, customer, never, [uploads.prepare("notes.txt", b"Notes")])
    run.wait_for_worker()
    later = Table(run.session, run.table.name, run.table.settings, lambda: now() + timedelta(days=91))
    due = [key for key in retention.expired(later) if ticket in str(key) or never in str(key)]
    left = []
    for key in sorted(due, key=lambda key: never in str(key)):
        retention.delete_expired(later, Memory(run.session, run.outputs.memory_id), files, key)
        left.append((len(stored(run, ticket)), len(stored(run, never))))
    assert left == [(2, 1), (0, 1), (0, 0)]


def test_the_copy_of_an_image_is_upright_small_and_says_nothing_of_where_it_was_taken():
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "At home"
    copy = uploads.prepare("photo.jpg", picture((2000, 100), "JPEG", exif=exif)).image
    assert (Image.open(io.BytesIO(copy)).size, b"At home" in copy) == ((78, pictures.SIDE), False)


def plain_image(mode, size, kind, **options):
    saved = io.BytesIO()
    Image.new(mode, size).save(saved, kind, **options)
    return saved.getvalue()


def test_an_image_that_is_broken_is_only_a_download():
    assert uploads.prepare("a.png", picture()[:200]).image is None


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits a process's memory.")
@pytest.mark.parametrize(
    ("mode", "size", "kind", "options"),
    [
        ("RGB", (5000, 5000), "WEBP", {"lossless": True, "method": 0}),
        ("1", (9000, 9000), "PNG", {}),
        pytest.param("CMYK", (6500, 6500), "JPEG", {"progressive": True}, marks=pytest.mark.slow),
        pytest.param("1", (1, 40_000_000), "PNG", {}, marks=pytest.mark.slow),
    ],
)
def test_so_is_a_small_one_that_would_unpack_to_half_of_a_functions_memory(mode, size, kind, options):
    assert uploads.prepare("a.png", plain_image(mode, size, kind, **options)).image is None


@pytest.mark.parametrize(
    ("size", "kind", "options"),
    [
        ((8064, 6048), "JPEG", {}),
        ((4032, 3024), "JPEG", {"progressive": True}),
        ((4032, 3024), "WEBP", {"method": 0}),
        ((4032, 3024), "PNG", {"compress_level": 1}),
        ((2000, 1500), "GIF", {"save_all": True, "append_images": [Image.new("RGB", (2000, 1500), "red")]}),
    ],
)
def test_a_phones_photo_and_an_animation_are_shown(size, kind, options):
    copy = uploads.prepare("photo.jpg", plain_image("RGB", size, kind, **options)).image
    assert Image.open(io.BytesIO(copy)).size == (1568, 1176)


@pytest.mark.parametrize(
    ("mode", "name"), [("RGB", "IMG_1.HEIC"), ("RGBA", "a.heif"), ("L", "a.jpg"), ("I;16", "a.heic")]
)
def test_an_iphones_heic_is_shown_upright_whatever_its_name(mode, name):
    exif, saved, image = Image.Exif(), io.BytesIO(), Image.new("L", (130, 66), "white")
    exif[0x0112], exif[0x010E] = 6, "At home"
    image.paste("black", (0, 0, 65, 66))
    (image.point(lambda value: value * 257, "I") if mode == "I;16" else image).convert(mode).save(
        saved, "HEIF", exif=exif.tobytes()
    )
    copy = uploads.prepare(name, saved.getvalue()).image
    shown = Image.open(io.BytesIO(copy)).convert("L")
    assert (shown.size, b"At home" in copy, attachments.refusal(name, 1)) == ((66, 130), False, None)
    assert shown.getpixel((33, 20)) < 20 < 235 < shown.getpixel((33, 110))
    assert uploads.prepare(name, saved.getvalue()[:200]).image is None


def test_so_is_one_of_48_megapixels():
    copy = uploads.prepare("a.heic", Path(__file__).with_name("48-megapixels.heic").read_bytes()).image
    assert Image.open(io.BytesIO(copy)).size == (1176, 1568)


@pytest.mark.parametrize(("size", "turned"), [((600, 6000), 1), ((6000, 600), 1), ((600, 6000), 3), ((6000, 600), 8)])
def test_a_long_images_parts_run_from_its_top_or_left_to_its_end(size, turned):
    exif, saved, shades = Image.Exif(), io.BytesIO(), Image.linear_gradient("L")
    exif[0x0112] = turned
    shades = shades.transpose(Image.Transpose.TRANSPOSE) if size[0] > size[1] else shades
    shades.resize(size).rotate(0 if turned == 1 else 180).save(saved, "JPEG", exif=exif)
    prepared = uploads.prepare("page.jpg", saved.getvalue())
    parts = [Image.open(io.BytesIO(part)).convert("L") for part in prepared.parts]
    assert prepared.attachment.pictures == tuple(part.size for part in parts)
    darkest, lightest = zip(*(part.getextrema() for part in parts), strict=True)
    assert (darkest[0], lightest[-1], {min(part.size) for part in parts}) == (0, 255, {600})
    assert all(start < end for start, end in zip(darkest[1:], lightest, strict=False))
    assert list(darkest) == sorted(darkest)
    assert sorted(Image.open(io.BytesIO(prepared.image)).size) == sorted(size)


def test_the_agents_get_a_tall_screenshot_in_parts_within_their_calls_bounds(run):
    ada, ticket = run.client(), ids.random_id()
    page = upload(ada, "page.png", plain_image("RGB", (1080, 9000), "PNG"))
    send(ada, page, upload(ada, "photo.png", picture()), ticket=ticket)
    assert [file["image"] for file in briefs(run, "reviewer")[0]["attachments"]] == [[1, 2, 3, 4, 5], 6]
    assert [images_shown(run, agent) for agent in ("resolver", "reviewer")] == [6, 6]
    calls = [step["call"] for step in staff_view(run, ticket)["turns"][0]["steps"] if step["call"]]
    assert all(float(call["usd"]) <= float(call["worst_usd"]) for call in calls)


def test_the_logos_of_a_reply_leave_the_first_mails_screenshot_in_sight(run, ada):
    def signed(mail):
        for number in range(5):
            mail.add_attachment(picture((32, 32)), "image", "png", filename=f"{number}.png", disposition="inline")
        run.mail.deliver(mail.as_bytes())
        settle(run)

    signed(ada.compose(QUESTION, files=[("screen.png", picture())]))
    signed(ada.compose(QUESTION, answering=ada.inbox[0]))
    [screen] = (file for file in briefs(run, "reviewer")[-1]["attachments"] if file["name"] == "screen.png")
    assert screen == {"name": "screen.png", "sent": "earlier", "image": 6}
