import re

from web_console.build import STATIC


def test_no_class_of_the_customers_chat_is_styled_only_for_the_desk():
    """The chat on a team's own site loads `framed.css` alone."""
    sheets = {file.name: file.read_text(encoding="utf-8") for file in (STATIC / "css").glob("*.css")}
    framed = re.findall(r'@import "./(.+)"', sheets["framed.css"])
    scripts = [file for file in (STATIC / "js").rglob("*.js") if "staff" not in file.relative_to(STATIC).parts]
    markup = "\n".join(file.read_text(encoding="utf-8") for file in scripts)
    used = set(" ".join(re.findall(r'class="([^"$]*)', markup)).split())

    def styled(names):
        return {found for name in names for found in re.findall(r"\.([a-z][\w-]*)", sheets[name])}

    assert used & styled(sheets) - styled(framed) == set()
