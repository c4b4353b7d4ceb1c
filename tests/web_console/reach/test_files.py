import io
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.kit.browser import PHONE, SHIPPING, button, check_access, open_chat, replies, route_of, send
from tests.kit.run import eventually

pytestmark = pytest.mark.browser

MARKUP = "<img src=x onerror=alert(1)>.txt"
HAND_OVER = """(element, [type, name]) => {
    const data = new DataTransfer();
    data.items.add(new File(["words"], name));
    const options = {bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data};
    element.dispatchEvent(new (type === "paste" ? ClipboardEvent : DragEvent)(type, options));
}"""


def picture(size=(64, 48)):
    Image.new("RGB", size, "teal").save(saved := io.BytesIO(), "PNG")
    return saved.getvalue()


def choose(chat, files):
    given = [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()]
    chat.locator("input[type=file]").set_input_files(given)


def chosen(chat):
    return chat.get_by_role("list", name="Files to send").locator("bdi")


def test_files_are_chosen_pasted_and_dropped_and_then_shown_to_the_customer_and_staff(run, visitors):
    page = visitors.signed_in(viewport=PHONE)
    choose(page, {"tent.png": picture(), "wrong.pdf": b"%PDF"})
    page.get_by_role("textbox").evaluate(HAND_OVER, ["paste", "pasted.log"])
    page.get_by_role("log").evaluate(HAND_OVER, ["drop", MARKUP])
    button(page, "Remove wrong.pdf").click()
    expect(button(page, "Send")).to_be_enabled()
    check_access(page)
    page.reload()
    expect(chosen(page)).to_have_text(["tent.png", "pasted.log", MARKUP])
    button(page, "Send").click()

    staff = visitors.staff(route_of(page))
    for reader in (page, staff):
        button(reader, "View tent.png").scroll_into_view_if_needed()
        expect(button(reader, "View tent.png").locator("img")).to_have_js_property("naturalWidth", 64)
        expect(button(reader, f"{MARKUP} 1 kB")).to_be_visible()
    check_access(page)
    ticket = run.client("staff").ticket(route_of(page).rpartition("/")[2])
    assert ticket["messages"][0]["text"] == f"tent.png, pasted.log, {MARKUP}"


def test_a_long_screenshot_is_not_previewed_as_a_sliver(visitors):
    page, sizes = visitors.signed_in(), {"tall.png": (1080, 9000), "wide.png": (9000, 600)}
    choose(page, {name: picture(size) for name, size in sizes.items()})
    button(page, "Send").click()
    staff = visitors.staff(route_of(page))
    for name in sizes:
        frame = button(staff, f"View {name}")
        frame.scroll_into_view_if_needed()
        frame.locator("img").evaluate("(image) => image.decode()")
        shot = Image.open(io.BytesIO(frame.screenshot())).convert("RGB")
        teal = sum(number for number, (red, _, _) in shot.getcolors(shot.width * shot.height) if red < 20)
        assert teal > 0.4 * shot.width * shot.height


def test_files_past_a_limit_are_refused_before_any_upload(visitors):
    page, uploads = visitors.signed_in(), []
    page.on("request", lambda request: request.url.endswith("/api/uploads") and uploads.append(request))
    bad = {"setup.exe": b"MZ", "png": b"x", "empty.txt": b"", "film.mp4": bytes(10_000_001)}
    choose(page, bad | {f"{number}.TXT": b"words" for number in range(6)})
    expect(page.get_by_role("alert")).to_have_text(
        [
            "setup.exe: This type of file cannot be sent.",
            "png: This type of file cannot be sent.",
            "empty.txt: It is empty.",
            "film.mp4: It is larger than 10 MB.",
            "5.TXT: A message takes at most 5 files.",
        ]
    )
    expect(button(page, "Send")).to_be_enabled()
    assert len(uploads) == 5


def test_a_guest_loses_no_file_to_a_failed_upload_or_message_and_downloads_it_from_the_frame(run, site, visitors):
    page, held = visitors.anonymous(), []
    # Before there is a frame, which can miss a route that is added while it loads.
    page.route(f"{run.aws_url}/**", lambda route: route.continue_() if held else held.append(route))
    chat = open_chat(page, site.url)
    choose(chat, {"notes.txt": b"It leaks."})
    chat.get_by_role("textbox").fill(SHIPPING)
    expect(chat.get_by_role("progressbar", name="Uploading notes.txt")).to_be_visible()
    eventually(lambda: page.wait_for_timeout(50) or held)
    held[0].abort()
    expect(chat.get_by_role("alert")).to_have_text("The upload failed.")
    expect(button(chat, "Send")).to_be_disabled()
    button(chat, "Retry notes.txt").click()

    page.route("**/turns", lambda route: route.fulfill(status=503, json={}), times=1)
    button(chat, "Send").click()
    button(chat, "Edit").click()
    expect(chosen(chat)).to_have_text(["notes.txt"])
    send(chat, SHIPPING)
    expect(replies(chat)).to_have_count(1)

    downloads = []
    page.on("download", lambda download: downloads.append(download))
    page.context.on("page", lambda tab: tab.on("download", lambda download: downloads.append(download)))
    button(chat, "notes.txt 1 kB").click()
    eventually(lambda: page.wait_for_timeout(50) or downloads)
    assert (downloads[0].suggested_filename, Path(downloads[0].path()).read_bytes()) == ("notes.txt", b"It leaks.")
