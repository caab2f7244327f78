"""Things to draw on a terminal: a logo, and Markdown that arrives a piece at a time."""

from pathlib import Path

from markdown_it import MarkdownIt
from rich.color import Color
from rich.markdown import Markdown
from rich.style import Style
from rich.text import Text

# With HTML on, rich would silently drop text such as `<name>`.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
_MOST_PIXELS = 25_000_000


def markdown(text: str) -> Markdown:
    """Links show their address, so that their words cannot disguise it."""
    page = Markdown("", code_theme="ansi_dark", hyperlinks=False, inline_code_theme="ansi_dark")
    page.parsed = _PARSER.parse(text)
    return page


def split_finished(text: str) -> tuple[str, str]:
    """The blocks that no later text can change, and the rest."""
    lines = text.split("\n")
    tokens = _PARSER.parse("\n".join(lines[:-1]))
    last = max((token.map[0] for token in tokens if token.level == 0 and token.map), default=0)
    return "\n".join(lines[:last]), "\n".join(lines[last:])


def logo(file: Path, side: int) -> Text:
    """A PNG within `side` columns, two pixels to a cell. Raises ValueError if it is none."""
    from PIL import Image, ImageOps

    try:
        with Image.open(file, formats=["PNG"]) as opened:
            if opened.width * opened.height > _MOST_PIXELS:
                raise ValueError
            image = ImageOps.contain(opened.convert("RGBA"), (side, side))
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError from error
    data = image.tobytes()

    def colour(x: int, y: int) -> Color | None:
        pixel = data[4 * (y * image.width + x) :][:4]
        return Color.from_rgb(*pixel[:3]) if pixel and pixel[3] > 127 else None

    art = Text(no_wrap=True, end="")
    for y in range(0, image.height, 2):
        for x in range(image.width):
            top, bottom = colour(x, y), colour(x, y + 1)
            if top:
                art.append("▀", Style(color=top, bgcolor=bottom))
            else:
                art.append("▄" if bottom else " ", Style(color=bottom))
        art.append("\n")
    return art
